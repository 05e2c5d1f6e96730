"""Small specs written inside tests."""

from pathlib import Path

from charter import Domain
from charter_dsl import SpecError, compile_spec


def domain_of(text):
    return Domain(compile_spec(f"domain test\n{text}", "test.charter"), Path("/nowhere/test.charter"))


def mistakes_in(text):
    try:
        compile_spec(f"domain test\n{text}", "test.charter")
    except SpecError as error:
        return error.diagnostics
    return ()


def marked(diagnostic):
    return diagnostic.source.text[diagnostic.span.start : diagnostic.span.end]


def confirmed(session, tool, **arguments):
    """Call a tool, and agree if asked."""
    outcome = session.call(tool, arguments)
    return session.user("yes") if outcome.status == "needs_confirmation" else outcome
