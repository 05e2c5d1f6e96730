"""Lark's tree to the syntax tree."""

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import groupby
from typing import Any

from lark import Token, Tree

from charter_dsl import syntax as s
from charter_dsl.diagnostics import Problems, Span
from charter_dsl.parser.spans import span_of
from charter_dsl.parser.strings import pieces
from charter_dsl.values import number_problem

_DATE = re.compile(r"\d{4}([-/])\d\d?\1\d\d?|\d\d?([-/])\d\d?\2\d{4}")
_ONE_FIELD_A_CHILD: dict[str, Callable[..., s.Node]] = {
    "domain": s.Domain,
    "include": s.Include,
    "currency": s.Currency,
    "timezone": s.Timezone,
    "clock": s.Clock,
    "type_declaration": s.TypeDeclaration,
    "data": s.Data,
    "variable": s.Variable,
    "define": s.Define,
    "rule": s.Rule,
    "invariant": s.Invariant,
    "guidance": s.Guidance,
    "help": s.Help,
    "confirm": s.Confirm,
    "address": s.Address,
    "header": s.Secret,
    "oauth": s.OAuth,
    "in_body": s.InBody,
    "timeout": s.Timeout,
    "idempotency": s.Idempotency,
    "ask": s.Ask,
    "request": s.Request,
    "paging": s.Paging,
    "unpaged": s.Unpaged,
    "inquiry": s.Inquiry,
    "parameter": s.Field,
    "input": s.Input,
    "say": s.Say,
    "translation": s.Translation,
    "offer": s.Offer,
    "report": s.Report,
    "apology": s.Apology,
    "options": s.Options,
    "pairing": s.Pairing,
    "asked": s.Asked,
    "when": s.When,
    "usual": s.Usual,
    "computed": s.Computed,
    "unmasked": s.Unmasked,
    "key_column": s.KeyColumn,
    "tab": s.Tab,
    "dates_like": s.DatesLike,
    "numbers_like": s.NumbersLike,
    "column": s.Column,
    "rename": s.Rename,
    "fill": s.Fill,
    "retire": s.Retire,
    "keep": s.Keep,
    "convert": s.Convert,
    "each": s.Each,
    "named_type": s.NamedType,
    "optional_type": s.OptionalType,
    "list_type": s.ListType,
    "map_type": s.MapType,
    "key_type": s.KeyType,
    "let": s.Let,
    "require": s.Require,
    "assignment": s.Set,
    "remove": s.Remove,
    "branch": s.Branch,
    "for_statement": s.For,
    "return_statement": s.Return,
    "unawaited": s.Unawaited,
    "reason": s.Reason,
    "handoff": s.Handoff,
    "needs_approval": s.NeedsApproval,
    "needs_passcode": s.NeedsPasscode,
    "allow": s.Allow,
    "expires": s.Expires,
    "lasts": s.Lasts,
    "expect_waiting": s.ExpectWaiting,
    "decide": s.Decide,
    "given": s.Given,
    "user": s.User,
    "expect_status": s.ExpectOutcome,
    "expect": s.Expect,
    "conditional": s.Conditional,
    "negation": s.Not,
    "binary": s.Binary,
    "minus": s.Minus,
    "period": s.Period,
    "amended": s.Amended,
    "member": s.Member,
    "lookup": s.Lookup,
    "called": s.Called,
    "name": s.Name,
}
_ONE_LIST_OF_CHILDREN: dict[str, Callable[..., s.Node]] = {
    "choice_type": s.ChoiceType,
    "record_type": s.RecordType,
    "languages": s.Languages,
    "changes": s.Changes,
    "ignored": s.Ignored,
    "field_path": s.FieldPath,
    "verified": s.Verified,
    "calls": s.Calls,
    "disjunction": s.Or,
    "conjunction": s.And,
    "items": s.Items,
    "record": s.Record,
}


class Builder:
    def __init__(self, problems: Problems, read_expression: Callable[[Span], s.Expression | None]) -> None:
        self.problems = problems
        self.read_expression = read_expression

    def transform(self, tree: Tree[Token] | Token | None) -> Any:
        if not isinstance(tree, Tree):
            return tree and tree.value
        rule, span = str(tree.data), span_of(tree)
        if rule == "binary" and _DATE.fullmatch(self.problems.source.text, *span):
            self.problems.error(
                span, "this would be a sum, not a date", 'write a date in quotes, as "2026-03-31"'
            )
            return s.Text(span, "2026-03-31")
        children = [self.transform(child) for child in tree.children]
        if rule in _ONE_FIELD_A_CHILD:
            return _ONE_FIELD_A_CHILD[rule](span, *children)
        if rule in _ONE_LIST_OF_CHILDREN:
            return _ONE_LIST_OF_CHILDREN[rule](span, children)
        return self._rearranged(rule, span, children)

    def _rearranged(self, rule: str, span: Span, children: list[Any]) -> Any:
        match rule, children:
            case "parameters" | "inputs" | "guide" | "statements", _:
                return children
            case "offering" | "decision", [word]:
                return word
            case "tool", [name, description, fields, body]:
                inputs = [each for each in fields if not isinstance(each, s.Detail)]
                return s.Tool(span, name, description, inputs, _only(s.Detail, fields), body)
            case "detail", [name, type, description, guide]:
                return s.Detail(span, name, type, None, description, guide)
            case "comparator" | "plus_or_minus" | "times_or_over" | "status" | "phrase_kind" | "protocol", _:
                return " ".join(children)
            case "unit", [word]:
                return word.removesuffix("s")
            case "filter" | "lapse", [expression]:
                return expression
            case "enclosed", [node]:
                node.span = span
                return node
            case "listed_tools" | "other_tools", _:
                return s.Coverage(span, children, all_except=rule == "other_tools")
            case "confirmations", _:
                return s.Confirmations(span, _only(s.Phrases, children), _only(s.Expression, children))
            case "phrases", [kind, *phrases]:
                return s.Phrases(span, kind, phrases)
            case "pattern_type", [name, *forms]:
                return s.PatternType(span, name, forms)
            case "language" | "words", [name, *rest]:
                return (s.Language if rule == "language" else s.Words)(span, name, rest)
            case "spreadsheet", [name, *lines]:
                return s.Spreadsheet(span, name, lines)
            case "service", [name, description, *lines]:
                return s.Service(span, name, description, lines)
            case "made" | "refused" | "codes" | "send_words", _:
                return children
            case "token" | "token_file", [variable]:
                return (s.Secret if rule == "token" else s.TokenFile)(span, None, variable)
            case "send", [request, service, reply, matching, unawaited, named, [report, *reasons]]:
                return s.Send(span, request, service, reply, matching, unawaited, named, report, reasons)
            case "look_up" | "search", [name, by, request]:
                return (s.LookUp if rule == "look_up" else s.Search)(span, name, request, by)
            case "passcode", [name, question, subject, *lines]:
                return s.Passcode(span, name, question, subject, lines)
            case "mask", [name, *forms, shown]:
                return s.Mask(span, name, forms, shown)
            case "no_mask", [name]:
                return s.Mask(span, name, [], None)
            case "enter" | "enter_wrong", _:
                return s.Enter(span, wrong=rule == "enter_wrong")
            case "example", [title, *steps]:
                return s.Example(span, title, steps)
            case "field", [name, type, description]:
                return s.Field(span, name, type, description=description)
            case "add" | "remove_from", [value, target]:
                return (s.Add if rule == "add" else s.RemoveFrom)(span, target, value)
            case "if_statement", [*branches, otherwise]:
                return s.If(span, branches, otherwise or [])
            case "loop", [*names, source]:
                return s.Loop(span, _only(s.Name, names), source)
            case "expect_rule", [name]:
                return s.ExpectOutcome(span, "denied", name)
            case "invocation" | "call", [name, *arguments]:
                return (s.Call if rule == "call" else s.Invocation)(span, name, arguments)
            case "entry", [key, value]:
                return s.Entry(span, key if isinstance(key, s.Name) else s.Name(key.span, key.value), value)
            case "comprehension", [element, *rest]:
                clauses = [each for each in rest if not isinstance(each, s.SortKey)]
                return s.Comprehension(span, element, clauses, _only(s.SortKey, rest))
            case "sort_key", [value, descending]:
                return s.SortKey(span, value, bool(descending))
            case "constant", [word]:
                return s.Constant(span, {"true": True, "false": False, "none": None}[word])
            case "number", [digits]:
                return self._number(span, digits)
            case "prose" | "template", _:
                return self._text(span, template=rule == "template")
        raise AssertionError(f"the grammar rule {rule} has no node")

    def _number(self, span: Span, digits: str) -> s.Expression:
        if problem := number_problem(Decimal(digits)):
            self.problems.error(span, f"this number {problem}", "if it is an id, put it in quotes")
            return s.Constant(span, 0)
        if digits[0] == "0" and digits[1:2].isdigit():
            self.problems.error(span, "a number would lose this leading zero", f'write `"{digits}"` for text')
            return s.Text(span, digits)
        return s.Constant(span, Decimal(digits) if "." in digits else int(Decimal(digits)))

    def _text(self, span: Span, *, template: bool) -> s.Expression:
        parts: list[s.Expression] = []
        found = list(pieces(span, self.problems, template=template))
        if all(isinstance(piece, str) for piece in found):
            return s.Text(span, "".join(map(str, found)))
        for plain, run in groupby(found, key=lambda piece: isinstance(piece, str)):
            if plain:
                parts.append(s.Plain(span, "".join(map(str, run))))
            else:
                parts += filter(None, map(self.read_expression, _only(Span, list(run))))
        return s.Template(span, parts, span)


def _only(kind: type, children: list[Any]) -> list[Any]:
    return [child for child in children if isinstance(child, kind)]
