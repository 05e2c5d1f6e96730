"""`charter relay`: play the customers of a run that was started with `--user relay`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.text import printable
from charter.cli.options import JsonOption
from charter.relay.folder import RelayedConversation
from charter.relay.player import Player, PlayerView, read_replies

_STATES = {
    "running": "Nothing is waiting for you yet. The run is going on, so ask again.",
    "stopped": "The run has stopped before its end. Your replies are kept for when it resumes.",
    "over": "The run is over.",
}


def command(
    folder: Annotated[Path, typer.Argument(help="The relay's folder.", show_default=False)],
    say: Annotated[
        list[str] | None, typer.Option(metavar="'N WORDS'", help="Reply in conversation N.")
    ] = None,
    leave: Annotated[list[int] | None, typer.Option(metavar="N", help="Leave it, after any --say.")] = None,
    replies: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help='JSON; - is standard input: {"7": "Yes.", "9": null, "4": {"say": "Bye", "leave": true}}',
        ),
    ] = None,
    player: Annotated[str, typer.Option(help="Your name, if several share the run.")] = "player",
    most: Annotated[int | None, typer.Option(min=1, help="Conversations that you keep at once.")] = None,
    wait: Annotated[float, typer.Option(min=0, max=86_400, help="The time limit in seconds.")] = 100,
    whole: Annotated[bool, typer.Option("--whole", help="Show each from its instruction on.")] = False,
    release: Annotated[bool, typer.Option("--release", help="Give yours up to other players.")] = False,
    json: JsonOption = False,
) -> None:
    """Play a run's customers: send any replies, then wait for the conversations that need one."""
    me = Player(folder, player)
    if replies and (say or leave):
        raise InputError("give replies with --replies, or with --say and --leave, not both")
    me.send(read_replies(_from_file(replies) if replies else _from_options(say or (), leave or ())))
    if release:
        numbers = me.release()
        return print(exactjson.dumps({"released": numbers}) if json else f"Released: {len(numbers)}.")
    view = me.wait(wait, most)
    return print(exactjson.dumps(_as_json(view, whole)) if json else "\n".join(_lines(view, whole)))


def _from_file(path: Path) -> Any:
    if path != Path("-"):
        return exactjson.read(path)
    try:
        return exactjson.parse(sys.stdin.buffer.read().decode("utf-8-sig"), Path("--replies"))
    except UnicodeDecodeError:
        raise InputError("--replies: the standard input is not UTF-8 text") from None


def _from_options(said: Sequence[str], left: Sequence[int]) -> dict[str, Any]:
    replies: dict[str, dict[str, Any]] = {str(number): {"leave": True} for number in left}
    for each in said:
        number, _, words = each.strip().partition(" ")
        if "say" in replies.setdefault(number, {}):
            raise InputError(f"--say {number}: a conversation takes one reply at a time")
        replies[number]["say"] = words
    return replies


def _as_json(view: PlayerView, whole: bool) -> dict[str, Any]:
    return {
        "run": view.run,
        "waiting": [
            {"number": each.number}
            | (
                {"instruction": each.instruction, "earlier": _earlier(each)}
                if whole or not each.known
                else {}
            )
            | {"agent": _latest(each)}
            for each in view.waiting
        ],
        "ended": [{"number": each.number, "agent": _latest(each)} for each in view.ended],
    }


def _lines(view: PlayerView, whole: bool) -> Iterator[str]:
    for each in view.ended:
        yield f"== {each.number} has ended"
        if last := _latest(each):
            yield _quoted("agent", last)
    for each in view.waiting:
        yield f"== {each.number} needs your reply"
        if whole or not each.known:
            yield _quoted("instruction", each.instruction)
            yield from (_quoted(message["from"], message["text"]) for message in _earlier(each))
        yield _quoted("agent", _latest(each)) if any(each.heard) else "You speak first."
    if not view.waiting or view.run != "running":
        yield _STATES[view.run]


def _earlier(conversation: RelayedConversation) -> list[dict[str, str]]:
    return [
        {"from": speaker, "text": text}
        for heard, reply in zip(conversation.heard, conversation.replies, strict=False)
        for speaker, text in (("agent", heard), ("you", reply["say"]))
        if text
    ]


def _latest(conversation: RelayedConversation) -> str:
    return "".join(conversation.heard[len(conversation.replies) :])


def _quoted(speaker: str, text: str) -> str:
    """Indented and without control characters, so that no message can pass for the command's own lines."""
    lines = map(printable, text.splitlines())
    return f"{speaker.capitalize()}: " + "\n  ".join(lines)
