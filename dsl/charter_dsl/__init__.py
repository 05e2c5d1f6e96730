"""The Charter language: text in, a compiled `Spec` out. Nothing here depends on the runtime."""

from charter_dsl.checker import check
from charter_dsl.compiler import DeclarationCompiler, read_locale
from charter_dsl.diagnostics import Diagnostic, Problems, Source, SpecError
from charter_dsl.lint import lint
from charter_dsl.parser import parse
from charter_dsl.spec import Probe, Spec

__all__ = ["Diagnostic", "Spec", "SpecError", "compile_spec"]


def compile_spec(text: str, path: str = "<spec>", *, probe: Probe | None = None) -> Spec:
    """Raises SpecError with every mistake in `text`."""
    problems = Problems(Source(path, text))
    model = check(parse(problems), problems)
    locale = read_locale(model)
    if not problems.failed:
        lint(model)
        spec = DeclarationCompiler(model, locale, probe).compile()
        if not problems.failed:
            return spec
    raise SpecError(each for each in problems.in_order() if each.severity == "error")
