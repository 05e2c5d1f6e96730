"""Answers an editor's requests, in the Language Server Protocol."""

import asyncio
import copy
import re
from collections.abc import Iterable
from functools import cached_property
from importlib.metadata import version

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from charter.authoring.lsp.completion import complete
from charter.authoring.lsp.draft import EditedSpec
from charter.authoring.lsp.meanings import Meaning, meaning_at
from charter.authoring.lsp.positions import Positions
from charter.authoring.lsp.workspace import OpenFiles
from charter_dsl import SpecError
from charter_dsl.diagnostics import Source, Span
from charter_dsl.formatter import format_spec
from charter_dsl.parser.memory import moved

_PAUSE = 0.02
"""Seconds before a change is checked, so that a request or a keystroke right behind it goes first."""
_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("charter", version("charter-agents"), lsp.TextDocumentSyncKind.Full)
        self.feature(lsp.INITIALIZE)(_warm_up)
        self.feature(lsp.TEXT_DOCUMENT_DID_OPEN)(_changed)
        self.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)(_changed)
        self.feature(lsp.TEXT_DOCUMENT_DID_SAVE)(_saved)
        self.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)(_closed)
        self.feature(lsp.TEXT_DOCUMENT_HOVER)(_hover)
        self.feature(lsp.TEXT_DOCUMENT_DEFINITION)(_definition)
        self.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions([".", '"']))(_completion)
        self.feature(lsp.TEXT_DOCUMENT_FORMATTING)(_formatting)

    @cached_property
    def files(self) -> OpenFiles:
        return OpenFiles(self.workspace)

    def current(self, uri: str) -> tuple[EditedSpec, Positions]:
        draft = self.files.draft(uri)
        return draft, Positions(draft.text, self.workspace.position_codec)

    def location(self, source: Source, span: Span) -> lsp.Location:
        file = source.file_at(span.start)
        positions = Positions(source.text_of(file), self.workspace.position_codec)
        return lsp.Location(self.files.address(file.path), positions.range(moved(span, -file.start)))


def _warm_up(ls: Server, params: lsp.InitializeParams) -> None:
    """Load the parser before the first file is opened."""
    format_spec("domain empty")


async def _changed(
    ls: Server, params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams
) -> None:
    uri, edition = params.text_document.uri, params.text_document.version
    await asyncio.sleep(_PAUSE)
    if ls.workspace.get_text_document(uri).version == edition:
        _publish(ls, uri)
        _check_again(ls, [each for each in _with_other_files(ls) if each != uri])


def _saved(ls: Server, params: lsp.DidSaveTextDocumentParams) -> None:
    """A file may be included by another spec now."""
    parts, ls.files.mains = ls.files.mains, {}
    _check_again(ls, {*parts, *_with_other_files(ls)})


def _closed(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.files.drafts.pop(params.text_document.uri, None)
    ls.files.mains.pop(params.text_document.uri, None)
    ls.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(params.text_document.uri, []))
    _check_again(ls, _with_other_files(ls))


def _with_other_files(ls: Server) -> list[str]:
    return [uri for uri, draft in ls.files.drafts.items() if draft.source.links]


def _check_again(ls: Server, uris: Iterable[str]) -> None:
    for uri in uris:
        ls.files.draft(uri, afresh=True)
        _publish(ls, uri)


def _publish(ls: Server, uri: str) -> None:
    draft, positions = ls.current(uri)
    diagnostics = []
    for each in draft.diagnostics:
        if span := draft.shown_at(each):
            message, related = f"{each.message}\nhelp: {each.help}" if each.help else each.message, None
            if span != each.span:
                related = [lsp.DiagnosticRelatedInformation(ls.location(each.source, each.span), message)]
                message = f"{each.source.place(each.span)}: {message}"
            severity = _SEVERITIES[each.severity]
            diagnostics.append(
                lsp.Diagnostic(
                    positions.range(span), message, severity, source="charter", related_information=related
                )
            )
    edition = ls.workspace.get_text_document(uri).version
    ls.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, diagnostics, edition))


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
    offset = positions.offset(params.position)
    for name, path in draft.includes().items():
        if name.start <= offset <= name.end:
            return lsp.Location(ls.files.address(path), positions.range(Span(0, 0)))
    found = meaning_at(draft.model, offset)
    if not found or not (span := found[1].declared_at):
        return None
    if span.start > len(draft.text):
        return ls.location(draft.model.problems.source, span)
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
