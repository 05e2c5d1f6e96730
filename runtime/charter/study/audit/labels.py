"""The decisive error of a failed conversation, derived from its gold."""

from charter.audit.findings import AGENT
from charter.evaluation.wrong_writes import is_wrong_write
from charter.study.audit.case import Label, ReplaySetup
from charter.study.audit.playing import Playback
from charter.trace.events import AgentMessage, ToolCall
from charter_dsl import Spec


def wrong_write(spec: Spec, setting: ReplaySetup, playback: Playback) -> int | None:
    """The step of the first successful write that the gold does not hold."""
    gold = setting.gold.calls if setting.gold else None
    differences = setting.recording.trace.labels.get("result", {}).get("differences", ())
    wrong = (
        step for step, call, ours in playback.writes if is_wrong_write(spec, gold, differences, call, ours)
    )
    return next(wrong, None)


def derive_label(spec: Spec, setting: ReplaySetup, playback: Playback) -> Label:
    """The first wrong write, else the agent's last message, which may be a call."""
    if (step := wrong_write(spec, setting, playback)) is None:
        placed = zip(setting.recording.steps, setting.recording.events, strict=True)
        step = max((step for step, event in placed if isinstance(event, AgentMessage | ToolCall)), default=0)
    return Label(step, AGENT)
