"""The scorer: trained on the bookshop's spec alone, and tried on a shop that it has never seen."""

import asyncio
import io
import json
import math
import random
from pathlib import Path

import pytest

import charter
from charter.agent.steps import Call
from charter.assembly import Agents
from charter.audit.findings import AGENT, SCORER, Finding
from charter.audit.scorer import Scorer
from charter.audit.scorer.decisions import Situation
from charter.audit.scorer.evidence import DIRECTIONS, FEATURES
from charter.audit.scorer.hearing import Hearing
from charter.audit.scorer.network import Network
from charter.base.errors import InputError
from charter.fama.causes import Symptom
from charter.models.pool import ModelPool
from charter.models.scripted import ScriptedModel, calling
from charter.policy import Policy
from charter.study.diagnosis.served import case_of
from charter.study.training import fitting, writes
from charter.study.training.mistakes import carelessly_agreed, mistakes
from charter.trace import Trace
from charter.trace.events import AgentMessage, Alarm, ToolCall, ToolResult, UserMessage
from tests.support.openai_server import FakeOpenAI, completion
from tests.support.reader import StandInReader

NORA = {"user_id": "nora_lind_101"}
JACKET = {"order_id": "#W1002", "item_ids": ["7201"], "payment_method_id": "credit_card_12"}
CANCEL = {"order_id": "#W1001", "reason": "ordered by mistake"}
UNNEEDED = "Cancel #W1001, as I don't need it."


@pytest.fixture(scope="module")
def retail():
    return charter.load("retail")


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder, examples = (
        tmp_path_factory.mktemp("scorer"),
        writes.build(charter.load("bookshop"), [], requests=150),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "_STEPS", 80)
        fitting.train(examples, folder, fitting.FALSE_ALARMS, 0, lambda: None)
    return folder


def contest(retail, tool, arguments, rival, *talk):
    """The features of the call's value against `rival`. The customer has the first and the last word."""
    situation = Situation(retail.session(verified=NORA).gate)
    events = [(AgentMessage if place % 2 else UserMessage)(text) for place, text in enumerate(talk)]
    contests = Hearing(situation, events).contests(Call(tool, arguments))
    found = [each for each in contests if each.rival.value == rival][-1]
    return dict(zip(FEATURES, found.features, strict=True))


@pytest.mark.parametrize(
    ("talk", "feature", "lead"),
    [
        (["Refund it to my gift card."], "said", 1),
        (["Refund it to my Visa."], "said", -1),
        (["As the payment method, use the gift card."], "recency", 1),
        (["Use the Visa instead of my gift card."], "undenied", -1),
        (["My gift card.", "Anything else?", "Actually, the Visa."], "recency", -1),
        (["Return it.", "Where to?\n1. Visa\n2. gift card (gift_card_11), $42.50", "2"], "picked", 1),
        (["Return it.", "Shall I refund gift_card_11?", "Yes."], "proposed", 1),
    ],
)
def test_the_evidence_says_which_option_the_words_favour(retail, talk, feature, lead):
    features = contest(retail, "return_delivered_order_items", JACKET, "gift_card_11", *talk)
    assert features[f"lead_{feature}"] == lead


@pytest.mark.parametrize(("status", "is_fresh"), [("done", False), ("failed", True)])
def test_a_recorded_write_ends_what_was_asked_of_it_although_it_shows_no_edits(retail, status, is_fresh):
    tool = "cancel_pending_order"
    earlier = [ToolCall("1", tool, {**CANCEL, "order_id": "#W1003"}), ToolResult("1", tool, status)]
    events = [UserMessage(UNNEEDED), *earlier, UserMessage("And the other one.")]
    contests = Hearing(Situation(retail.session(verified=NORA).gate), events).contests(Call(tool, CANCEL))
    [reason] = (each for each in contests if each.decision.input == "reason")
    assert bool(reason.features[FEATURES.index("rival_fresh")]) is is_fresh


@pytest.mark.parametrize(
    ("words", "is_asked_for"),
    [
        ("Return the jacket and the mugs.", True),
        ("Return the jacket from the order with the mugs.", False),
        ("Return everything but the mugs.", False),
        ("Return the jacket, I am keeping the mugs.", False),
    ],
)
def test_an_item_that_is_kept_or_only_describes_its_order_is_not_asked_for(retail, words, is_asked_for):
    [mugs] = {each["item_id"] for each in retail.session().data["orders"]["#W1002"]["items"]} - {"7201"}
    assert (
        bool(contest(retail, "return_delivered_order_items", JACKET, mugs, words)["rival_said"])
        is is_asked_for
    )


def test_mistakes_would_run_and_a_careless_yes_replaces_the_right_proposal(retail):
    situation = Situation(retail.session(verified=NORA, guarded=False).gate)
    call = Call("return_delivered_order_items", JACKET)
    made = list(mistakes(situation, call, random.Random(0)))
    assert {"other_item", "item_more", "other_option", "other_tool"} <= {each.kind for each in made}
    for each in made:
        assert each.call != call and not situation.gate.preview(each.call.tool, each.call.arguments).refused
    wrong = next(each.call for each in made if each.kind == "other_option")
    talk = [UserMessage("To my Visa."), AgentMessage("Refund your Visa?"), UserMessage("Yes, the Visa.")]
    request, proposal, reply = carelessly_agreed(situation, talk, wrong)
    assert (request, reply.text) == (talk[0], "Yes")
    assert "gift" in proposal.text and "Visa" not in proposal.text


def converse(retail, checkpoint, model, mode, *messages):
    auditor = {"checkpoint": str(checkpoint), "on_alarm": ["replan"], "max_replans": 8}
    policy = Policy.from_mapping({"model": {"name": model.name, "mode": mode}, "auditor": auditor})
    session = retail.session(verified=NORA)

    async def talk():
        async with Agents(policy, ModelPool(model)) as agents:
            agent = agents.start(session.gate)
            return [await agent.reply(text, seen=session.seen) for text in messages]

    replies = asyncio.run(talk())
    alarms = [event for event in session.trace.events if isinstance(event, Alarm)]
    return replies, alarms, session.data["orders"]["#W1001"].get("cancel_reason")


@pytest.mark.slow
def test_a_write_against_the_customers_words_is_withdrawn_although_they_said_yes(retail, checkpoint):
    wrong, right = (
        calling("cancel_pending_order", **CANCEL | each) for each in ({}, {"reason": "no longer needed"})
    )
    model = ScriptedModel(calling("get_order_details", order_id="#W1001"), wrong, right, "It is cancelled.")
    _, [alarm], reason = converse(retail, checkpoint, model, "native", UNNEEDED, "Yes.", "Yes.")
    assert (alarm.source, alarm.inputs, reason) == ("scorer", ["reason"], "no longer needed")
    assert "'ordered by mistake'" in alarm.reason and UNNEEDED in alarm.reason


@pytest.mark.slow
def test_a_value_that_the_customer_stands_by_when_asked_again_is_let_through(retail, checkpoint):
    call = calling("cancel_pending_order", **CANCEL)
    model = ScriptedModel(
        calling("get_order_details", order_id="#W1001"), call, "Is that why?", call, "Done."
    )
    _, alarms, reason = converse(retail, checkpoint, model, "native", UNNEEDED, "Yes.", "Put that.", "Yes.")
    assert (len(alarms), reason) == (1, "ordered by mistake")


@pytest.mark.slow
def test_guided_mode_asks_again_for_the_value_in_doubt(retail, checkpoint):
    model = StandInReader({"cancel": "Cancel"}, options={"#W1001": "ordered by mistake"})
    replies, alarms, reason = converse(
        retail, checkpoint, model, "guided", "Cancel #W1001, I moved house.", "Yes.", "1", "Yes."
    )
    assert "ordered by mistake)?" in replies[0]
    assert "1. no longer needed" in replies[1]
    assert ([alarm.inputs for alarm in alarms], reason) == ([["reason"]], "no longer needed")


@pytest.fixture
def doubting(checkpoint, monkeypatch):
    """A scorer that doubts every option that is open to doubt."""
    kind = FEATURES.index("option")
    monkeypatch.setattr(
        Network, "doubts", lambda _, contests: [99 if each[kind] else -99 for each in contests]
    )
    return checkpoint


@pytest.mark.slow
def test_guided_mode_asks_twice_before_a_groundless_answer_is_let_through(retail, doubting):
    model = StandInReader({"cancel": "Cancel"}, options={"moved house": "ordered by mistake"})
    talk = ["Cancel #W1001, I moved house.", "Yes.", *["As I said, I moved house.", "Yes."] * 2]
    _, alarms, reason = converse(retail, doubting, model, "guided", *talk)
    assert (len(alarms), reason) == (2, "ordered by mistake")


@pytest.mark.slow
def test_guided_mode_asks_for_the_very_place_of_a_list_that_is_in_doubt(retail, doubting):
    talk = ["Exchange things in #W1002.", "2 and 1", "1", "The olive one.", "2", "Yes."]
    replies, [alarm], _ = converse(retail, doubting, StandInReader({"exchange": "Exchange"}), "guided", *talk)
    assert alarm.inputs == ["new_item_ids[1]"] and "in place of the Rain Jacket" in replies[-1]


@pytest.mark.slow
def test_guided_mode_names_a_request_that_is_itself_in_doubt(retail, checkpoint, monkeypatch):
    monkeypatch.setattr(
        Scorer, "check", lambda _, gate, events, call, step: Finding(step, AGENT, "?", SCORER)
    )
    model = StandInReader({"cancel": "Cancel"})
    replies, *_ = converse(retail, checkpoint, model, "guided", "Cancel #W1001, ordered by mistake.", "Yes.")
    assert "Your request: Cancel an order." in replies[1] and "Drop this request" in replies[1]


@pytest.mark.slow
def test_chat_asks_again_and_diagnosis_calls_the_alarm_a_misreading(retail, checkpoint, cli, monkeypatch):
    reader = StandInReader({"cancel": "Cancel"}, options={"#W1001": "ordered by mistake"})

    def answer(request):
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        text = json.dumps(reader._answer(request["messages"][-1]["content"], fields))
        return completion(text, logprobs={"content": [{"token": text, "logprob": 0.0}]})

    monkeypatch.setattr("sys.stdin", io.StringIO("Cancel #W1001, I moved house.\nYes.\n1\nYes.\n"))
    with FakeOpenAI(answer) as server:
        model = {"name": "reader", "base_url": server.url, "mode": "guided"}
        policy = {"domain": "retail", "model": model, "auditor": {"checkpoint": str(checkpoint)}}
        Path("p.yaml").write_text(json.dumps(policy))
        _, out, err = cli("chat", "p.yaml", "--verified", "user_id=nora_lind_101", "--trace", "t.jsonl")
    assert "I want to be sure" in out and "(no longer needed)?" in out, out + err
    [sign] = case_of(retail.spec, Trace.load(Path("t.jsonl"))).signs
    assert sign.symptom == Symptom.MISHEARD


@pytest.mark.slow
def test_more_support_for_a_value_never_raises_the_doubt(checkpoint):
    network, chance = Scorer.read(checkpoint).network, random.Random(0)
    for place, direction in enumerate(DIRECTIONS):
        before = [chance.random() for _ in FEATURES]
        after = [*before[:place], before[place] + 1, *before[place + 1 :]]
        low, high = network.doubts([before, after])
        assert (high - low) * direction >= 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"threshold": "nan"}, "damaged"),
        ({"threshold": math.e, "output": [1]}, "damaged"),
        ({"features": ["said"]}, "train it again"),
    ],
)
def test_a_checkpoint_that_cannot_be_trusted_is_refused(checkpoint, tmp_path, change, complaint):
    config = json.loads((checkpoint / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | change))
    with pytest.raises(InputError, match=complaint):
        Scorer.read(tmp_path)


@pytest.mark.slow
def test_the_commands_lead_from_a_spec_to_an_audit(cli, bookshop_run):
    assert cli("auditor", "dataset", "bookshop", "--out", "set", "--requests", 60)[0] == 0
    status, _, err = cli("auditor", "train", "set", "--out", "tuned", "--rollouts", 2)
    assert (status, "name one with --base" in err) == (2, True)
    status, out, err = cli("auditor", "train", "set", "--out", "tuned", "--json")
    assert status == 0, err
    assert json.loads(out)["false_alarms"] <= 0.02 * json.loads(out)["successes"]
    assert cli("audit", "bookshop", bookshop_run, "--checkpoint", "tuned")[0] == 0
    Path("policy.yaml").write_text("domain: bookshop\nauditor: {checkpoint: tuned, when: every_step}\n")
    assert "this checkpoint is a scorer" in cli("audit", "policy.yaml", bookshop_run)[2]
