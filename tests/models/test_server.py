import asyncio
import socket
import time
from decimal import Decimal
from email.utils import formatdate

import pytest

from charter.base.errors import InputError
from charter.models.protocol import ContextOverflow, ModelError, ModelUnavailable, RawCall, Request, Usage
from charter.models.server.failures import failure_in
from tests.support.asking import HELLO, ask, ask_each
from tests.support.openai_server import FakeOpenAI, Reply, completion


def test_nothing_empty_is_sent_and_unknown_usage_is_not_zero():
    with FakeOpenAI("Hi") as server:
        answer = ask(server.url)
    assert server.requests == [{"model": "m", "messages": HELLO, "max_tokens": 512, "temperature": 0}]
    assert server.headers[0]["Content-Type"] == "application/json"
    assert (answer.text, answer.usage) == ("Hi", Usage())


def test_a_schema_and_template_options_use_the_standard_fields():
    with FakeOpenAI("{}") as server:
        request = Request(messages=HELLO, schema={"type": "object"}, seed=0)
        ask(server.url, request, template_options={"enable_thinking": False})
    [sent] = server.requests
    assert sent["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert (sent["chat_template_kwargs"], sent["seed"]) == ({"enable_thinking": False}, 0)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_calls_reasoning_and_usage_are_read_exactly(field):
    usage = {"prompt_tokens": 9, "completion_tokens": 4, "prompt_tokens_details": {"cached_tokens": 8}}
    with FakeOpenAI(completion(calls=[("pay", {"amount": 0.1})], usage=usage, **{field: "hm"})) as server:
        answer = ask(server.url)
    assert answer.calls == [RawCall("pay", {"amount": Decimal("0.1")})]
    assert (answer.text, answer.reasoning, answer.usage, answer.truncated) == (
        "",
        "hm",
        Usage(9, 4, 8),
        False,
    )


def test_an_answer_that_used_every_token_is_cut_off_whatever_the_server_says():
    with FakeOpenAI(
        completion(calls=[("pay", "{}")], finish="tool_calls", usage={"completion_tokens": 512})
    ) as s:
        assert ask(s.url).truncated


def test_a_loading_server_is_waited_for():
    with FakeOpenAI(Reply({"error": {"type": "unavailable_error"}}, 503), Reply({}, 429), "Hi") as server:
        assert ask(server.url).text == "Hi"


def test_a_server_that_is_down_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        with pytest.raises(ModelError, match=f"{url} cannot be reached"):
            ask(url, wait=0.1)


def test_a_slow_server_times_out():
    with FakeOpenAI(Reply({}, delay=0.5)) as server, pytest.raises(ModelError, match=r"within 0\.05 seconds"):
        ask(server.url, timeout=0.05)


@pytest.mark.parametrize(
    ("reply", "kind", "message", "attempts"),
    [
        (Reply({"message": "This model's maximum context length is 4096"}, 400), ContextOverflow, "4096", 1),
        (Reply({"error": {"type": "exceed_context_size_error"}}, 500), ContextOverflow, "500", 1),
        (Reply({"error": "template failed"}, 500), ModelError, "template failed", 3),
        (Reply({"error": '"auto" tool choice requires a parser'}, 400), ModelError, "mode: constrained", 1),
        (Reply({"error": "no such model"}), ModelError, "no such model", 1),
        (Reply("<html>\x1b[2JSign in</html>"), ModelError, r"chat completion: <html>\[2JSign in", 1),
        (Reply({"error": {"code": "insufficient_quota"}}, 429), ModelError, "quota", 1),
        (Reply({"error": {"code": 400, "message": "over the context size"}}), ContextOverflow, "400", 1),
        (Reply({"choices": []}), ModelError, "did not answer with a chat completion", 1),
    ],
)
def test_failures_are_told_apart(reply, kind, message, attempts):
    with FakeOpenAI(reply) as server, pytest.raises(ModelError, match=message) as error:
        ask(server.url)
    assert (error.type is ContextOverflow, len(server.requests)) == (kind is ContextOverflow, attempts)
    assert not isinstance(error.value, ModelUnavailable)


def test_only_the_named_key_is_sent_and_no_error_shows_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-unrelated")
    monkeypatch.setenv("SHOP_KEY", "sk-shop")
    with FakeOpenAI("Hi", Reply({"error": "bad key sk-shop"}, 401)) as server:
        ask(server.url)
        with pytest.raises(ModelError, match=r"bad key \[key\]"):
            ask(server.url, api_key_env="SHOP_KEY")
        with pytest.raises(InputError, match="UNSET_KEY"):
            ask(server.url, api_key_env="UNSET_KEY")
    assert [each["Authorization"] for each in server.headers] == ["Bearer none", "Bearer sk-shop"]


def test_no_other_variable_adds_a_header_but_those_that_the_policy_names(monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "unrelated")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Other: unrelated")
    monkeypatch.setenv("GATEWAY_KEY", "gw-1")
    with FakeOpenAI(Reply("bad gw-1", 403)) as server, pytest.raises(ModelError, match=r"bad \[key\]"):
        ask(server.url, headers_env={"X-Gateway-Key": "GATEWAY_KEY"})
    [sent] = server.headers
    assert sent["X-Gateway-Key"] == "gw-1" and "unrelated" not in str(sent)


def test_a_redirect_takes_nothing_to_another_server():
    with (
        FakeOpenAI("Hi") as other,
        FakeOpenAI(Reply("", 307, headers={"Location": f"{other.url}/chat/completions"})) as server,
        pytest.raises(ModelError, match="final address"),
    ):
        ask(server.url)
    assert not other.requests


def test_a_proxy_is_taken_from_the_environment_unless_the_host_is_exempt(monkeypatch):
    with FakeOpenAI("direct") as server, FakeOpenAI("relayed") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "example.com")
        assert ask(server.url).text == "relayed"
        monkeypatch.setenv("no_proxy", "example.com,127.0.0.1")
        assert ask(server.url).text == "direct"


def test_neither_a_cookie_nor_a_netrc_login_is_sent(monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine localhost login ada password unrelated")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with FakeOpenAI(Reply({}, 503, headers={"Set-Cookie": "id=unrelated"}), "Hi") as server:
        ask(server.url.replace("127.0.0.1", "localhost"))
    assert [(each["Authorization"], each.get("Cookie")) for each in server.headers] == [
        ("Bearer none", None)
    ] * 2


def test_a_trickle_does_not_put_off_the_timeout():
    with FakeOpenAI(Reply({}, trickle=500)) as server, pytest.raises(ModelError, match=r"within 0\.1 sec"):
        ask(server.url, timeout=0.1)


def test_a_server_is_left_alone_for_as_long_as_it_asks(monkeypatch):
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: pauses.append(seconds) or sleep(0))
    soon = formatdate(time.time() + 20, usegmt=True)
    busy = [Reply({}, 429, headers={"Retry-After": each}) for each in ("3", soon, "soon")]
    with FakeOpenAI(*busy, "Hi") as server:
        assert ask(server.url).text == "Hi"
    assert [each for each in pauses if each] == [3, pytest.approx(15, abs=5), 0.4]
    with (
        FakeOpenAI(Reply({}, 503, headers={"Retry-After": "3600"})) as server,
        pytest.raises(ModelError, match="a wait of 3600 seconds"),
    ):
        ask(server.url)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        Reply({"error": {"code": 429, "message": "Later."}}),
        Reply({"error": {"code": "502"}}),
        Reply({"error": {"type": "overloaded_error"}}),
        Reply({"choices": [{"message": {"content": "Half an ans"}, "error": {"code": 503}}]}),
        completion("Half an ans", finish="error"),
        Reply({"message": "Too many tokens, please wait before trying again."}, 429),
    ],
)
def test_a_passing_error_is_tried_again_whatever_its_status(reply):
    with FakeOpenAI(reply, "Hi") as server:
        assert ask(server.url).text == "Hi"


@pytest.mark.parametrize(
    "wording",
    [
        "prompt is too long: 9000 tokens > 8192 maximum",
        "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
        "This model's maximum prompt length is 8192 but the request contains 9000 tokens.",
        "Please reduce the length of the messages or completion.",
        "prompt token count of 9000 exceeds the limit of 8192",
        "Your request exceeded model token limit: 8192",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192.",
        "Input length (9000 tokens) exceeds the maximum allowed length (8192 tokens).",
        "Prompt exceeds max length",
    ],
)
@pytest.mark.parametrize("status", [200, 400])
def test_an_overflow_is_known_in_each_servers_words(wording, status):
    assert failure_in(status, wording, {"error": wording}).kind == "overflow"


def counting(*counts):
    return FakeOpenAI(*(completion("Hi", usage={"prompt_tokens": each}) for each in counts))


@pytest.mark.parametrize(
    ("text", "counted"),
    [
        ("My book came late. " * 1700, 8500),
        ("नमस्ते दुनिया " * 1500, 3000),
        ("我的书来晚了" * 2000, 6000),
        ("=" * 40_000, 700),
    ],
    ids=["English", "Hindi", "Chinese", "rule"],
)
def test_a_prompt_that_was_read_whole_is_not_doubted(text, counted):
    with counting(counted) as server:
        assert ask(server.url, Request(messages=[{"role": "user", "content": text}])).text == "Hi"


def test_a_prompt_that_was_silently_cut_is_an_overflow(caplog):
    with counting(4000) as server, pytest.raises(ContextOverflow, match="OLLAMA_CONTEXT_LENGTH"):
        ask(server.url, Request(messages=[{"role": "user", "content": "My book came late. " * 1700}]))
    assert "cut prompts short" in caplog.text


def test_a_count_that_stops_growing_with_the_conversation_is_an_overflow():
    turn = [{"role": "assistant", "content": "Hi"}, {"role": "user", "content": "word " * 200}]
    requests = [Request(messages=HELLO + turn * number) for number in range(4)]
    with counting(3800, 4050, 4090, 4060) as server, pytest.raises(ContextOverflow, match="4,060"):
        ask_each(server.url, *requests)
