"""A write runs once, and only on the person's answer to an elicitation."""

import asyncio
from dataclasses import replace

import pytest
from mcp import types

from charter.policy import Policy
from tests.support.mcp import CANCEL, MODES, Person, answer, ask, call
from tests.support.specs import domain_of

COUNTER = """
data total: number = 0
tool add "Add to the total." { input amount: number  set total += amount  return total }
tool read "The total." { return total }
confirm add "Add {amount} to {total}?"
"""


def total(served):
    return served.store.export()["total"]


@pytest.mark.parametrize("mode", MODES)
def test_the_person_is_shown_the_question_of_the_spec_and_a_yes_runs_the_call(ada, mode):
    person = Person()
    done = ada.run(lambda client: call(client, "cancel_order", **CANCEL), person, mode)
    assert done["result"]["status"] == "cancelled"
    assert [form.message for form in person.forms] == [
        "Cancel order B-1001 (changed mind) for 31.50 in store credit?"
    ]
    assert ada.credit == 36.5


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("action", "content"),
    [
        ("decline", None),
        ("cancel", None),
        ("decline", {"confirm": True}),
        ("accept", None),
        ("accept", {"confirm": False}),
        ("accept", {"confirm": "false"}),
        ("accept", {"confirm": 1}),
    ],
)
def test_any_other_answer_runs_nothing(ada, mode, action, content):
    person = Person(types.ElicitResult(action=action, content=content))
    assert (
        ada.run(lambda client: call(client, "cancel_order", **CANCEL), person, mode)["status"] == "declined"
    )
    assert ada.credit == 5


def test_a_client_that_fails_to_ask_runs_nothing(ada):
    person = Person(types.ErrorData(code=-32603, message="no window"))
    assert (
        ada.run(lambda client: call(client, "cancel_order", **CANCEL), person, "legacy")["status"]
        == "declined"
    )
    assert ada.credit == 5


@pytest.mark.parametrize("mode", MODES)
def test_a_client_that_cannot_ask_reads_but_never_writes(ada, mode):
    async def script(client):
        assert len((await call(client, "list_orders"))["result"]) == 2
        assert (await call(client, "cancel_order", **CANCEL, confirm=True))["status"] == "invalid"
        return [await call(client, "cancel_order", **CANCEL) for _ in range(2)]

    for refusal in ada.run(script, None, mode):
        assert (refusal["status"], refusal["rule"]) == ("denied", "confirmation_unavailable")
        assert "cannot ask" in refusal["message"]
    assert ada.credit == 5


def test_an_answer_that_is_sent_again_does_not_run_the_call_again(serve):
    served = serve(domain_of(COUNTER))

    async def script(client):
        asking = await ask(client, "add", {"amount": 1})
        results = await asyncio.gather(*(answer(client, "add", {"amount": 1}, asking) for _ in range(3)))
        await ask(client, "add", {"amount": 1})
        return [*results, await answer(client, "add", {"amount": 1}, asking)]

    results = [each.structured_content for each in served.run(script, Person())]
    assert [each["result"] for each in results] == [1, 1, 1, 1]
    assert sum("used before" in each.get("message", "") for each in results) == 3
    assert total(served) == 1


def test_an_answer_cannot_be_spent_on_other_arguments_or_sent_unasked(serve):
    served = serve(domain_of(COUNTER))

    async def script(client):
        asking = await ask(client, "add", {"amount": 40})
        assert (await answer(client, "add", {"amount": 400}, asking)).structured_content[
            "status"
        ] == "invalid"
        for state in ["", "..", "a.b.c", asking.request_state + "9"]:
            garbled = asking.model_copy(update={"request_state": state})
            assert (await answer(client, "add", {"amount": 40}, garbled)).is_error
        unasked = asking.model_copy(update={"request_state": None})
        assert isinstance(await answer(client, "add", {"amount": 40}, unasked), types.InputRequiredResult)

    served.run(script, Person())
    assert total(served) == 0


def test_a_no_is_final_and_a_newer_question_closes_the_older(serve):
    served = serve(domain_of(COUNTER))

    async def script(client):
        first, second = await ask(client, "add", {"amount": 1}), await ask(client, "add", {"amount": 2})
        await answer(client, "add", {"amount": 2}, second, types.ElicitResult(action="decline"))
        return [await answer(client, "add", {"amount": n}, each) for n, each in [(1, first), (2, second)]]

    assert [each.structured_content["status"] for each in served.run(script, Person())] == ["declined"] * 2
    assert total(served) == 0


def test_a_yes_to_a_question_that_has_changed_is_asked_again(serve):
    served = serve(domain_of(COUNTER))

    async def script(client):
        asking = await ask(client, "add", {"amount": 1})
        async with served.client(Person()) as other:
            await call(other, "add", amount=5)
            assert (await answer(other, "add", {"amount": 1}, asking)).structured_content[
                "status"
            ] == "invalid"
        for _ in range(2):
            again = await answer(client, "add", {"amount": 1}, asking)
            assert again.input_requests["form"].params.message == "Add 1 to 5?"
        assert total(served) == 5
        await answer(client, "add", {"amount": 1}, again)

    served.run(script, Person())
    assert total(served) == 6


def test_the_button_works_in_the_language_of_the_spec(serve):
    served = serve(domain_of(COUNTER + 'confirmations { accept "可以"  decline "不要" }'))
    assert served.run(lambda client: call(client, "add", amount=0.1), Person())["result"] == 0.1


def test_a_decimal_that_no_float_spells_keeps_its_digits(serve):
    served = serve(domain_of('tool third "A third." { return 0.333333333333333333333 }'))
    result = served.run(lambda client: client.call_tool("third", None))
    assert result.structured_content["result"] == "0.333333333333333333333"
    assert result.content[0].text == '{"status": "done", "result": 0.333333333333333333333}'


@pytest.mark.parametrize("mode", MODES)
def test_the_auditor_of_the_policy_can_hold_a_write(serve, mode):
    domain = domain_of(
        'data paid: money = 0\ntool pay "Pay." { input amount: money  set paid += amount }\nconfirm pay "Pay it?"'
    )
    served = serve(domain, policy=replace(Policy(domain="test"), auditor={"on_alarm": ["pause"]}))
    held = served.run(lambda client: call(client, "pay", amount=71.25), Person(), mode)
    assert held["status"] == "needs_confirmation" and "member of staff" in held["message"]
    assert len(served.store.conversations.in_state("paused")) == 1
    assert served.store.export()["paid"] == 0
