"""The files that are open in an editor, and the specs that they are parts of."""

from pathlib import Path

from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import Workspace

from charter.authoring.lsp.draft import EditedSpec, as_read
from charter_dsl.includers import is_part, specs_including
from charter_dsl.includes import Files


class OpenFiles(Files):
    """What an editor holds goes before what was last saved."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.drafts: dict[str, EditedSpec] = {}
        self.mains: dict[str, str | None] = {}
        """By the address of an included file, the spec that it is checked in."""

    def read(self, path: str) -> str:
        document = self._workspace.text_documents.get(self.address(path))
        return as_read(document.source) if document else super().read(path)

    def address(self, path: str) -> str:
        opened = (uri for uri in self._workspace.text_documents if self._is_at(uri, path))
        return next(opened, None) or from_fs_path(str(Path(path).absolute())) or path

    def draft(self, uri: str, *, afresh: bool = False) -> EditedSpec:
        written, known = self._workspace.get_text_document(uri).source, self.drafts.get(uri)
        if afresh or not known or known.written != written:
            path = to_fs_path(uri) or ""
            main = self._main_of(uri, path) if path and is_part(as_read(written)) else None
            known = self.drafts[uri] = EditedSpec(written, known, path=path, files=self, main=main)
        return known

    def _main_of(self, uri: str, path: str) -> str | None:
        if uri not in self.mains:
            roots = [self._workspace.root_uri or "", *self._workspace.folders]
            folders = [Path(folder) for root in roots if (folder := to_fs_path(root))]
            self.mains[uri] = next(specs_including(path, folders, self), None)
        return self.mains[uri]

    def _is_at(self, uri: str, path: str) -> bool:
        own = to_fs_path(uri)
        return own is not None and self.identity(own) == self.identity(path)
