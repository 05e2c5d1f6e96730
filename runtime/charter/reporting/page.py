"""The document around a report. Its policy lets the browser run our style and script, and fetch nothing."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from charter.reporting.markup import Content, Html, tag

_OPENING = '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="generator" content="Charter">'


class Section(NamedTuple):
    id: str
    title: str
    content: Content


def page(kind: str, title: str, lead: Content, sections: Sequence[Section], assets: Sequence[str]) -> str:
    """Sections without content are left out. `assets` names style sheets and scripts in `assets/`."""
    style, script = (
        "".join(_asset(name) for name in ["page.css", *assets] if name.endswith(suffix))
        for suffix in (".css", ".js")
    )
    policy = (
        f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    shown = [each for each in sections if each.content]
    links = (tag("a", each.title, href=f"#{each.id}") for each in shown)
    parts = [
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · {kind}"),
        tag("style", Html(style)),
        tag(
            "body",
            tag(
                "header",
                tag("p.kind", kind),
                tag("h1", title),
                lead,
                len(shown) > 1 and tag("nav", links, aria_label="Sections"),
            ),
            tag("main", (tag("section", tag("h2", name), content, id=id) for id, name, content in shown)),
            script and tag("script", Html(script)),
        ),
    ]
    return "\n".join([_OPENING, *parts, "</html>\n"])


def is_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_OPENING)) == _OPENING.encode()
    except OSError:
        return False


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _source(code: str) -> str:
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return f"'sha256-{digest}'" if code else "'none'"
