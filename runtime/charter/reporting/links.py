"""Links into the list of conversations. A query's names and values are those of the list's filters."""

from urllib.parse import urlencode

from charter.reporting.markup import Content, Html, showable, tag


def filtered(content: Content, **query: str) -> Html:
    values = urlencode({name: showable(value) for name, value in query.items()})
    return tag("a", content, href=f"#conversations?{values}")


def count_of(count: int, **query: str) -> Html:
    """Nothing is behind a zero, so it is no link."""
    return filtered(f"{count:,}", **query) if count else tag("span.muted", "0")
