"""Answers an editor's requests, in the Language Server Protocol."""

import asyncio
import copy
import re
from importlib.metadata import version

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from charter.authoring.lsp.completion import complete
from charter.authoring.lsp.draft import Draft
from charter.authoring.lsp.meanings import Meaning, meaning_at
from charter.authoring.lsp.positions import Positions
from charter_dsl import SpecError
from charter_dsl.diagnostics import Span
from charter_dsl.formatter import format_spec

_PAUSE = 0.02
"""Seconds before a change is checked, so that a request or a keystroke right behind it goes first."""
_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("charter", version("charter-agents"), lsp.TextDocumentSyncKind.Full)
        self.drafts: dict[str, Draft] = {}
        self.feature(lsp.INITIALIZE)(_warm_up)
        self.feature(lsp.TEXT_DOCUMENT_DID_OPEN)(_changed)
        self.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)(_changed)
        self.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)(_closed)
        self.feature(lsp.TEXT_DOCUMENT_HOVER)(_hover)
        self.feature(lsp.TEXT_DOCUMENT_DEFINITION)(_definition)
        self.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions([".", '"']))(_completion)
        self.feature(lsp.TEXT_DOCUMENT_FORMATTING)(_formatting)

    def current(self, uri: str) -> tuple[Draft, Positions]:
        written, known = self.workspace.get_text_document(uri).source, self.drafts.get(uri)
        draft = self.drafts[uri] = known if known and known.written == written else Draft(written, known)
        return draft, Positions(draft.text, self.workspace.position_codec)


def _warm_up(ls: Server, params: lsp.InitializeParams) -> None:
    """Load the parser before the first file is opened."""
    format_spec("domain empty")


async def _changed(
    ls: Server, params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams
) -> None:
    uri, edition = params.text_document.uri, params.text_document.version
    await asyncio.sleep(_PAUSE)
    if ls.workspace.get_text_document(uri).version != edition:
        return
    draft, positions = ls.current(uri)
    diagnostics = [
        lsp.Diagnostic(
            positions.range(each.span),
            f"{each.message}\nhelp: {each.help}" if each.help else each.message,
            _SEVERITIES[each.severity],
            source="charter",
        )
        for each in draft.diagnostics
    ]
    ls.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, diagnostics, edition))


def _closed(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.drafts.pop(params.text_document.uri, None)
    ls.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(params.text_document.uri, []))


def _hover(ls: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    draft, positions = ls.current(params.text_document.uri)
    if not (found := meaning_at(draft.model, positions.offset(params.position))):
        return None
    span, meaning = found
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, _markdown(meaning)), positions.range(span))


def _markdown(meaning: Meaning) -> str:
    """Code spans are kept; otherwise what a spec says stays text, and is never a link or an image."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", meaning.signature))])
    description = re.sub(r"[\\\[\]<*]", r"\\\g<0>", meaning.description)
    return f"{fence}charter\n{meaning.signature}\n{fence}\n\n{description}".strip()


def _definition(ls: Server, params: lsp.DefinitionParams) -> lsp.Location | None:
    draft, positions = ls.current(params.text_document.uri)
    found = meaning_at(draft.model, positions.offset(params.position))
    if not found or not (span := found[1].declared_at):
        return None
    return lsp.Location(params.text_document.uri, positions.range(span))


def _completion(ls: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    draft, positions = ls.current(params.text_document.uri)
    span, suggestions = complete(draft, positions.offset(params.position))
    replaced = positions.range(span)
    return [
        lsp.CompletionItem(
            text,
            kind=lsp.CompletionItemKind[kind],
            detail=meaning.signature if meaning else None,
            documentation=meaning.description if meaning else None,
            text_edit=lsp.TextEdit(replaced, text),
        )
        for text, kind, meaning in suggestions
    ]


def _formatting(ls: Server, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    draft, positions = ls.current(params.text_document.uri)
    try:
        formatted = format_spec(draft.written, memory=copy.copy(draft.memory))
    except SpecError:
        return []
    whole = positions.range(Span(0, len(draft.text)))
    return [] if formatted == draft.written else [lsp.TextEdit(whole, formatted)]
