"""Everything that `charter check` finds out about one target."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from charter.checking.examples import run_example
from charter.checking.languages import ignored_courtesies, language_diagnostics
from charter.checking.undeclared import undeclared_fields
from charter.help import ArticleError
from charter.sessions.arguments import InvalidCall, validate
from charter.stores.dataset import DataError
from charter.targets import Target, resolve
from charter_dsl import Diagnostic, SpecError
from charter_dsl.diagnostics import suggest
from charter_dsl.includers import is_part, specs_including
from charter_dsl.includes import Files, Unreadable


@dataclass
class Checkup:
    target: str
    diagnostics: list[Diagnostic] = field(default_factory=list)
    data_errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """The warnings that are not about a place in the spec."""
    notes: list[str] = field(default_factory=list)
    """What may well be meant, and is worth knowing."""
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return not self.data_errors and all(each.severity != "error" for each in self.diagnostics)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"ok": self.ok, "diagnostics": [each.to_json() for each in self.diagnostics]}


def whole_specs(targets: Iterable[str]) -> list[str]:
    """The targets, with each included file replaced by the specs under this folder that include it."""
    files, found = Files(), dict[str, str]()
    for target in targets:
        specs = []
        with contextlib.suppress(Unreadable):
            if target.lower().endswith(".charter") and is_part(files.read(target)):
                specs = list(specs_including(target, [Path()], files))
        for each in specs or [target]:
            found.setdefault(files.identity(each), each)
    return list(found.values())


def check_target(target: str, data: Path | None = None) -> Checkup:
    """Compile, lint, validate the data and run the examples. Examples always run on the spec's own data."""
    checkup = Checkup(target)
    try:
        found = resolve(target)
        domain = found.domain
        checkup.warnings += [*_stale_mitigation(found), *_stale_lessons(found), *_auditor_advice(found)]
        spec = domain.spec
        checkup.diagnostics += [*spec.warnings, *language_diagnostics(spec)]
        checkup.warnings += ignored_courtesies(spec, domain.judge)
        checkup.counts = {
            name: len(getattr(spec, name)) for name in ("tools", "rules", "invariants", "examples")
        }
        if domain.help_centre:
            checkup.counts["articles"] = domain.help_centre.count
            checkup.warnings += domain.help_centre.warnings
        given = domain.unindexed_dataset(data)
        own = domain.unindexed_dataset() if domain.data_folder.exists() else given
    except SpecError as error:
        checkup.diagnostics += error.diagnostics
    except (DataError, ArticleError) as error:
        checkup.data_errors += str(error).splitlines()
    else:
        checkup.notes += undeclared_fields(given)
        if own.folder is None and any(slot.required for slot in spec.data.values()):
            checkup.warnings.append(f"{domain.data_folder}: there is no such folder, so the data is empty")
        checkup.diagnostics += filter(None, (run_example(domain, each, own) for each in spec.examples))
    return checkup


def _auditor_advice(target: Target) -> Iterator[str]:
    if target.policy.auditor:
        from charter.audit.settings import AuditorConfig  # It brings in the whole agent.

        if advice := AuditorConfig.of(target.policy).template_advice:
            yield f"{target.policy.path}: {advice}"


def _stale_lessons(target: Target) -> Iterator[str]:
    lessons, tools = target.policy.lessons, target.domain.spec.tools
    for name in dict.fromkeys([*lessons.wordings, *(each["tool"] for each in lessons.examples)]):
        if name not in tools:
            problem = f"`mitigation` teaches `{name}`, which is no tool"
            yield f"{target.policy.path}: {problem}; {suggest(name, tools)}"
    for example in (each for each in lessons.examples if each["tool"] in tools):
        try:
            validate(target.domain.spec, example["tool"], example["arguments"])
        except InvalidCall as invalid:
            yield f"{target.policy.path}: `mitigation` teaches a call that is invalid: {invalid}"


def _stale_mitigation(target: Target) -> Iterator[str]:
    policy = target.policy
    if evidence := (policy.mitigation or {}).get("evidence"):
        made = f"{policy.path}: the `mitigation` block was made for"
        if evidence["spec_hash"] != target.domain.hash:
            yield f"{made} another version of the spec; run `charter mitigate` again"
        if evidence["model"] != policy.model.name:
            yield f"{made} {evidence['model']}, not {policy.model.name}; run `charter mitigate` again"
