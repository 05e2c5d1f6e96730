"""Refusals and questions, in each built-in language."""

from functools import cache

import pytest

from charter.guided.reader import QUESTION
from charter.trace.agenda import requests_in
from tests.support.reader import GuidedChat, StandInReader
from tests.support.specs import domain_of

SHOP = """
type Order { id: text  reason: optional text }
data orders: map of Order = {"B-1001": {id: "B-1001"}, "B-1003": {id: "B-1003"}}
tool cancel_order "Cancel an order" {
  input order_id: key of orders from order.id for order in values(orders)
  input reason: one of ("no longer needed", "ordered by mistake")
  set orders[order_id].reason = reason
}
tool unwrap "Return the wrapping" { input refund: bool  set orders["B-1001"].reason = "unwrapped" }
tool leave_note "Leave a note" { input note: text  set orders["B-1001"].reason = note }
"""
TEXTS = "Cancel an order", "order", "reason", "no longer needed"
TRANSLATIONS = {
    "es": ("Cancelar un pedido", "pedido", "motivo", "ya no lo necesito"),
    "de": ("Eine Bestellung stornieren", "Bestellung", "Grund", "nicht mehr benötigt"),
    "fr": ("Annuler une commande", "commande", "raison", "plus nécessaire"),
    "zh": ("取消订单", "订单", "理由", "不需要了"),
}
OPENINGS = {
    "en": "Hello, please cancel {}",
    "es": "Hola, quiero cancelar {} por favor",
    "de": "Hallo, ich möchte bitte {} stornieren",
    "fr": "Bonjour, je voudrais annuler {}",
    "zh": "你好，我想取消{}",
}
REFUSALS = {
    "en": ["no don't cancel it", "I don't want to cancel at all"],
    "es": [
        "No lo cancele.",
        "No, no quiero cancelarlo.",
        "no no cancele el pedido",
        "Ya no quiero cancelar.",
        "No anule nada.",
        "No cancele B-1001.",
        "Al final no voy a cancelar.",
        "Espere, no todo el pedido.",
    ],
    "de": [
        "Bitte nicht stornieren.",
        "Stornieren Sie die Bestellung bitte nicht.",
        "nein ich storniere doch nicht",
        "Ich möchte nicht mehr stornieren.",
        "Keine Stornierung, bitte.",
        "Moment, nicht die ganze Bestellung.",
    ],
    "fr": [
        "Ne l'annulez pas.",
        "N’annulez pas ma commande.",
        "non annulez pas",
        "Je ne veux plus annuler.",
        "Ne l'annulez plus.",
        "Je ne veux pas l'annuler.",
        "Attendez, pas toute la commande.",
    ],
    "zh": [
        "不要取消。",
        "不取消了",
        "请别取消我的订单！",
        "我不想取消这个订单了。",
        "不，先不要取消它",
        "不需要取消",
        "等等，不是整个订单。",
    ],
}
ANSWERS = {
    "en": ["no just cancel it", "I don't want the order at all", "I don't want it so cancel the order"],
    "es": [
        "Ya no quiero el pedido.",
        "No, quiero cancelar el pedido.",
        "no solo cancele el pedido",
        "No lo quiero y quiero cancelar el pedido.",
        "No me sirve así que cancele todo.",
        "Quiero cancelar porque no lo quiero.",
        "no me sirve cancele todo",
        "No cancele B-1003.",
        "Sin motivo cancele el pedido.",
        "¿Por qué no cancela el pedido?",
    ],
    "de": [
        "Ich möchte die Bestellung nicht.",
        "Ich will die ganze Bestellung nicht mehr.",
        "nein bitte stornieren",
        "Ich storniere weil ich es nicht will.",
        "Bitte stornieren ich will es nicht.",
        "Ich will sie nicht und möchte stornieren.",
        "Ohne Grund stornieren.",
        "Stornieren Sie meinen Newsletter nicht.",
    ],
    "fr": [
        "Je ne veux plus de cette commande.",
        "Je ne veux pas du tout de cette commande.",
        "non annulez la commande",
        "J'annule parce que je n'en veux pas.",
        "Annulez je n'en veux plus.",
        "Je n'en veux pas donc annulez tout.",
        "Annulez ce n'est pas ma commande.",
        "Le plus simple est de tout annuler.",
        "Annulez sans raison.",
    ],
    "zh": [
        "我不要这个订单了。",
        "不，取消订单。",
        "不 取消订单",
        "不想要了取消吧",
        "不喜欢所以全部取消",
        "不小心下错单了，取消订单。",
        "要不取消吧",
        "我不得不取消订单",
        "无理由取消",
        "不能取消吗？",
    ],
}


@cache
def shop(is_translated):
    blocks = [
        f"language {code} {{\n"
        + "".join(f'translate "{text}" as "{said}"\n' for text, said in zip(TEXTS, texts, strict=True))
        + "}\n"
        for code, texts in TRANSLATIONS.items()
    ]
    return domain_of(SHOP + "".join(blocks * is_translated))


def cancelling(code, order, is_translated, **answers):
    opening = OPENINGS[code].format(order).strip()
    chat = GuidedChat(shop(is_translated), StandInReader({opening: "Cancel"}, **answers))
    chat.say(opening)
    assert chat.gate.conversation.language == code
    return chat


def cases(replies):
    return [(code, reply) for code, each in replies.items() for reply in each]


@pytest.mark.parametrize("is_translated", [True, False])
@pytest.mark.parametrize(("code", "reply"), cases(REFUSALS))
def test_a_refusal_withdraws_the_request(code, reply, is_translated):
    chat = cancelling(code, "B-1001", is_translated, options={reply: "ordered by mistake"})
    chat.say(reply)
    assert (chat.agenda, chat.gate.question) == ([("cancel_order", "withdrawn")], None)


@pytest.mark.parametrize("is_translated", [True, False])
@pytest.mark.parametrize(("code", "reply"), cases(ANSWERS))
def test_an_answer_with_a_negation_leaves_the_request_open(code, reply, is_translated):
    chat = cancelling(code, "B-1001", is_translated, options={reply: "ordered by mistake"})
    chat.say(reply)
    assert chat.agenda[0] == ("cancel_order", "open")


@pytest.mark.parametrize(("code", "texts"), TRANSLATIONS.items())
def test_an_option_that_holds_a_negation_can_be_chosen(code, texts):
    chat = cancelling(code, "B-1001", True, options={texts[-1]: texts[-1]})
    chat.say(texts[-1] + ", ok")
    assert chat.proposed["reason"] == "no longer needed"


@pytest.mark.parametrize("is_translated", [True, False])
@pytest.mark.parametrize(
    ("code", "reply", "requests"),
    [
        ("es", "¿Qué hay en los pedidos B-1001 y B-1003?", 0),
        ("es", "¿Qué hay en B-1001 y B-1003", 0),
        ("es", "¿Puede anular B-1001 y B-1003?", 2),
        ("en", "Don't cancel B-1001 and B-1003.", 0),
        ("es", "No cancele B-1001.", 0),
        ("es", "No, cancele B-1001.", 1),
        ("de", "B-1001 nicht stornieren.", 0),
        ("fr", "N'annulez pas B-1001.", 0),
        ("zh", "不要取消B-1001", 0),
        ("de", "Was ist in den Bestellungen B-1001 und B-1003?", 0),
        ("de", "Können Sie B-1001 und B-1003 stornieren?", 2),
        ("fr", "Que contiennent les commandes B-1001 et B-1003 ?", 0),
        ("fr", "Pouvez-vous annuler B-1001 et B-1003 ?", 2),
        ("zh", "订单B-1001和B-1003里有什么？", 0),
        ("zh", "可以取消B-1001和B-1003吗？", 2),
    ],
)
def test_asking_about_records_or_refusing_them_chooses_none(code, reply, requests, is_translated):
    chat = cancelling(code, "", is_translated)
    chat.say(reply)
    assert sum("order_id" in each.item.inputs for each in requests_in(chat.gate.trace.events)) == requests


@pytest.mark.parametrize(
    ("reply", "status"), [("No lo devuelva.", "withdrawn"), ("No.", "open"), ("No, devuelva todo.", "open")]
)
def test_a_negation_is_not_the_no_of_a_yes_or_no_question(reply, status):
    chat = GuidedChat(shop(False), StandInReader({"Hola": "Return"}))
    chat.say("Hola, quiero devolver el envoltorio", reply)
    assert chat.agenda == [("unwrap", status)]
    assert status == "withdrawn" or chat.proposed == {"refund": False}


@pytest.mark.parametrize("mark", "?？")
def test_a_question_is_not_taken_for_free_text(mark):
    chat = GuidedChat(shop(False), StandInReader({"留言": "Leave"}))
    chat.say("我想留言", f"应该写多长{mark}")
    assert chat.gate.question is None


@pytest.mark.parametrize("mark", "?？")
def test_a_value_with_a_question_mark_is_read_by_the_model(mark):
    model = StandInReader({"B-1003": QUESTION})
    GuidedChat(shop(False), model).say(f"B-1003{mark}")
    assert any("wants" in each.schema["properties"] for each in model.requests)
