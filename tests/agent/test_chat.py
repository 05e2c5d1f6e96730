import io
import signal

import pytest

from charter.cli import main
from charter.trace import Trace
from charter.trace.events import End, UserMessage
from tests.support.openai_server import FakeOpenAI, Reply, completion


def cancel(booking):
    return completion(calls=[("cancel_booking", f'{{"booking_id": "{booking}", "reason": "illness"}}')])


@pytest.fixture
def run(gym_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(lines, *replies, options=()):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines)))
        with FakeOpenAI(*replies) as server, pytest.raises(SystemExit) as exit:
            main(["chat", str(gym_path), "--base-url", server.url, "--verified", "member_id=kim", *options])
        return exit.value.code, *capsys.readouterr()

    return run


def saved(folder):
    [path] = folder.glob("traces/*.jsonl")
    return Trace.load(path)


def test_a_piped_conversation_shows_calls_and_denials_and_is_saved(run, tmp_path):
    lines = b"\xef\xbb\xbfCancel K-300 or K-100, illness\r\n\r\nyes\r\n"
    status, out, err = run(lines, cancel("K-300"), cancel("K-100"), "Done.")
    assert status == 0
    assert out.startswith("you>   Cancel K-300 or K-100, illness\n       call cancel_booking(")
    assert "An attended class cannot be cancelled." in out
    assert "agent> Cancel booking K-100 (illness)?\nyou>   yes\n       done" in out
    assert "traces/gym-" in err
    assert saved(tmp_path).policy["model"]["mode"] == "native"


def test_markup_and_control_characters_stay_inert(run):
    _, out, _ = run(b"Hi \x1b[2J\xff\n", "[bold]A[/oops] :smile: \x1b]0;x\x07\r\nyou>   yes")
    assert "[bold]A[/oops] :smile:" in out
    assert not set(out) & set("\x1b\x07\r")
    assert out.count("\nyou>") == 0


def test_the_trace_is_saved_when_the_server_fails(run, tmp_path):
    status, _, err = run(b"Hi\n", Reply({"error": "no such model"}, 404))
    assert status == 2
    assert "no such model" in err
    assert [each.reason for each in saved(tmp_path).events if isinstance(each, End)] == ["model_error"]


def test_the_trace_is_saved_on_ctrl_c(run, tmp_path):
    def interrupt(_):
        signal.raise_signal(signal.SIGINT)
        return Reply({}, delay=0.05)

    status, _, _ = run(b"Hi\n", interrupt)
    assert status == 130
    assert [each.text for each in saved(tmp_path).events if isinstance(each, UserMessage)] == ["Hi"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--trace", "notes.txt"], "notes.txt: this exists and is not a trace"),
        (["--trace", "notes.txt/t.jsonl"], "cannot be written"),
        (["--verified", "kim"], "as NAME=VALUE"),
        (["--mode", "telepathy"], "constrained"),
    ],
)
def test_bad_options_are_refused_before_anything_is_lost(run, tmp_path, options, message):
    (tmp_path / "notes.txt").write_text("mine")
    status, out, err = run(b"Hi\n", "Hello", options=options)
    assert (status, out, (tmp_path / "notes.txt").read_text()) == (2, "", "mine")
    assert message in err
