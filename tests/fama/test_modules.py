from decimal import Decimal
from itertools import pairwise

import pytest

from charter.fama.modules import all_modules
from charter.fama.modules.layout import lay_out
from charter.fama.modules.memory import NEAR
from charter.models.protocol import Completion, ContextOverflow, ModelError
from charter.models.scripted import calling
from charter.trace.events import ModelCall, ToolResult
from tests.support.reader import StandInReader
from tests.support.specs import domain_of

COMPILED = ["constraints", "reformulator", "memory"]
LONG = "The shop has many books. " * (NEAR // 20) + "What do you need?"
CANCEL = calling("cancel_order", order_id="B-1001", reason="changed mind")
RIGHT = '{"reason": "It fits.", "right": true}'
WRONG = '{"reason": "They named another order.", "right": false}'


def test_these_compiled_forms_call_no_model(chat):
    talk = chat(COMPILED, calling("list_orders"), "Which one?", who="cleo")
    talk.say("I want to send a book back.")
    assert {event.role for event in talk.gate.trace.events if isinstance(event, ModelCall)} == {"agent"}
    assert len(talk.model.requests) == 2


def test_constraints_state_the_present_truth(chat):
    talk = chat(["constraints"], "Which one?")
    talk.say("About B-1001 and b-1002.")
    assert talk.notes == [
        "By the rules now:\n"
        "- B-1001: open to cancel_order. Closed to return_order: Order B-1001 is pending.\n"
        "- B-1002: Closed to cancel_order: Order B-1002 is delivered. "
        "Closed to return_order: Returns are taken for 30 days after delivery, 60 for gold customers."
    ]
    assert talk.notes[0] in talk.last_message


def test_constraints_ask_for_identification_first(chat):
    talk = chat(["constraints"], "What is your email address?", who=None)
    talk.say("Cancel B-1001.")
    assert talk.notes == ["By the rules now:\n- Identify the customer before anything else."]


def test_constraints_say_only_what_is_new(chat):
    talk = chat(["constraints"], "Why?", CANCEL, "It is cancelled.", "It is gone.")
    for text in "Cancel B-1001.", "I changed my mind.", "yes":
        talk.say(text)
    assert len(talk.notes) == 1
    talk.say("And what of B-1001 now?")
    assert "Order B-1001 is cancelled." in talk.notes[1]


@pytest.mark.parametrize("guarded", [True, False])
@pytest.mark.parametrize("who", ["ada", None])
def test_anothers_record_looks_like_an_unknown_one(chat, who, guarded):
    prompts = []
    for order in "B-1003", "B-2011", "B-9999":
        talk = chat(COMPILED, "What do you need?", who=who, guarded=guarded)
        talk.say(f"About {order}.")
        prompts.append(str(talk.model.requests[0].messages).replace(order, "ORDER"))
    assert len(set(prompts)) == 1


def test_a_record_behind_a_pin_is_not_described(chat, tmp_path):
    domain = domain_of("""
        type Locker { pin: text
          state: one of ("full", "empty") }
        data lockers: map of Locker
        tool clear "Clear a locker." {
          input locker_id: key of lockers
          input pin: text
          set lockers[locker_id].state = "empty"
        }
        rule right_pin "The PIN must be right." { on clear
          require lockers[locker_id].pin == pin }
        rule full_only "Only a full locker is cleared." { on clear
          require lockers[locker_id].state == "full" otherwise "It is {lockers[locker_id].state}." }
    """)
    (tmp_path / "lockers.json").write_text('{"L1": {"pin": "4711", "state": "empty"}}')
    talk = chat(list(all_modules()), "What is the PIN?", domain=domain, who=None, data=tmp_path)
    talk.model.reader = StandInReader({"clear": "Clear"}, {"L1": {"locker_id": "L1"}})
    talk.say("Clear L1.")
    [note] = talk.notes
    assert note.endswith("What is the pin?")
    assert "empty" not in note


def test_a_helper_sees_no_data_that_the_agent_has_not(chat):
    talk = chat(["constraints"], "What do you need?", helper=["A note."])
    talk.say("About B-1003.")
    prompt = str(talk.helper.requests[0].messages)
    assert "B-1003" in prompt
    assert "Knots" not in prompt
    assert "2026-03-01" not in prompt


def test_the_reformulator_keeps_every_value_in_less_room(chat):
    plain, laid_out = (
        chat(each, calling("list_orders"), "Which?", who="cleo") for each in ([], COMPILED[1:2])
    )
    for talk in plain, laid_out:
        talk.say("What have I ordered?")
    [result] = [event.result for event in laid_out.gate.trace.events if isinstance(event, ToolResult)]
    assert len(laid_out.last_message) < len(plain.last_message)
    for order in result:
        [row] = [line for line in laid_out.last_message.split("\n") if line.startswith(order["id"])]
        assert order["status"] in row
        assert all(str(value) in row for line in order["lines"] for value in line.values())


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([{"id": "a", "n": 1}, {"id": "b", "n": Decimal("2.50")}], "id|n\na|1\nb|2.50"),
        ({"x": {"n": 1}, "y": {"n": None}}, "(key)|n\nx|1\ny|null"),
        ([{"zip": "02134"}, {"zip": "true"}], 'zip\n"02134"\n"true"'),
        ([{"a": "x|y"}, {"a": "two\nlines"}], 'a\n"x|y"\n"two\\nlines"'),
        ({"empty": [], "none": {}}, "empty: []\nnone: {}"),
    ],
)
def test_a_layout_keeps_values_apart(value, text):
    assert lay_out(value) == text


def test_memory_repeats_the_last_k_messages_once_they_are_far(chat):
    talk = chat(["memory"], "Go on.", "Go on, please.", LONG, "I see.", "Well.", k=3)
    for text in "first", "second", "third":
        talk.say(text)
    assert talk.notes == []
    talk.say("fourth")
    talk.say("fifth")
    assert talk.notes == ['Earlier, the customer wrote:\n"second"\n"third"']


def test_memory_does_not_bring_back_a_spent_yes(chat):
    talk = chat(["memory"], CANCEL, LONG, "I see.")
    for text in "Cancel B-1001, I changed my mind.", "yes", "One more thing.":
        talk.say(text)
    assert talk.notes == ['Earlier, the customer wrote:\n"Cancel B-1001, I changed my mind."']


@pytest.mark.parametrize("name", [*COMPILED, "tool_suggestion", "planner"])
def test_a_helpers_note_reaches_the_agent(chat, name):
    talk = chat(
        [name], calling("list_orders"), "Which?", helper=["<think>Hm.</think>Mind this."] * 2, who="cleo"
    )
    assert talk.say("What have I ordered?") == "Which?"
    assert talk.notes == ["Mind this."]
    assert "Mind this." in str(talk.model.requests[-1].messages)
    assert name in {event.role for event in talk.gate.trace.events if isinstance(event, ModelCall)}


def test_helpers_share_their_prefix(chat):
    talk = chat(["constraints", "planner"], "Which?", helper=["One.", "Two."])
    talk.say("Cancel an order.")
    one, other = ([each["content"] for each in request.messages] for request in talk.helper.requests)
    assert one[0] == other[0]
    assert one[1].rpartition("\n\n")[0] == other[1].rpartition("\n\n")[0] != ""


def test_without_the_gate_the_planner_asks_the_agents_model_once_a_turn(chat):
    talk = chat(["planner"], "1. list_orders", calling("list_orders"), "Which?", guarded=False)
    assert talk.say("Cancel an order.") == "Which?"
    assert talk.notes == ["1. list_orders"]


def test_the_verifier_objects_once_a_turn(chat):
    talk = chat(["verifier"], CANCEL, CANCEL, helper=[WRONG, WRONG])
    assert talk.say("Cancel B-1001, I changed my mind.").startswith("Cancel order B-1001")
    assert talk.corrections == ["verifier"]
    assert "They named another order." in talk.last_message


def test_the_verifier_passes_a_right_write_and_skips_reads(chat):
    talk = chat(["verifier"], calling("list_orders"), CANCEL, helper=[RIGHT])
    assert talk.say("Cancel B-1001, I changed my mind.").startswith("Cancel order B-1001")
    assert (talk.corrections, len(talk.helper.requests)) == ([], 1)


def test_the_verifier_survives_an_unknown_tool(chat):
    talk = chat(["verifier"], calling("erase_everything"), "Which order?", helper=[], guarded=False)
    assert talk.say("Hello.") == "Which order?"


@pytest.mark.parametrize("name", all_modules())
@pytest.mark.parametrize(
    "failure",
    [
        ModelError("down"),
        ContextOverflow("long"),
        RuntimeError("bug"),
        "",
        Completion("B-20", truncated=True),
    ],
    ids=["down", "overflow", "bug", "empty", "cut off"],
)
def test_a_failing_helper_never_ends_the_conversation(chat, name, failure):
    cancel = calling("cancel_order", order_id="B-2011", reason="changed mind")
    talk = chat([name], calling("list_orders"), cancel, helper=[failure], who="cleo")
    assert talk.say("Cancel B-2011, I changed my mind.").startswith("Cancel order B-2011")
    assert talk.corrections == ["helper_failed"]
    assert len(talk.helper.requests) == 1


def test_the_compiled_form_stands_in_for_a_failed_helper(chat):
    talk = chat(["constraints"], "Why?", helper=[ModelError("down")])
    talk.say("Cancel B-1001.")
    assert "B-1001: open to cancel_order" in talk.last_message


@pytest.mark.parametrize("helped", [False, True])
@pytest.mark.parametrize("mode", ["native", "react", "constrained"])
def test_each_prompt_begins_with_the_one_before(chat, mode, helped):
    def saying(text):
        forms = {
            "react": f"Thought: I answer.\nReply: {text}",
            "constrained": calling("tell_customer", message=text),
        }
        return forms.get(mode, text)

    steps = [
        calling("find_customer", email="cleo.varga@example.com"),
        calling("list_orders"),
        saying(LONG),
        calling("cancel_order", order_id="B-2011", reason="changed mind"),
        saying("It is cancelled."),
        saying("Goodbye."),
    ]
    helper = [f"Note {n}." for n in range(40)] if helped else None
    talk = chat([*COMPILED, *["planner"] * helped], *steps, helper=helper, who=None, mode=mode)
    for text in "I am cleo.varga@example.com.", "Cancel B-2011, I changed my mind.", "yes", "Thanks.":
        talk.say(text)
    assert (len(talk.model.requests), talk.corrections) == (len(steps), [])
    assert len(talk.notes) > 2
    for before, after in pairwise(request.messages for request in talk.model.requests):
        assert after[: len(before)] == before
