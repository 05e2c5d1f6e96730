"""Phrases in other languages, those without spaces included."""

import pytest

from charter.assent import Action, Judge, Verdict

CANCEL = Action("取消订单 B-1001？", [("cancel_order", {"order_id": "B-1001"})])
BARE = Judge(accept=["可以"])
CHINESE = Judge(
    accept=["可以", "好的", "是", "没问题"],
    decline=["不要", "算了"],
    negate=["不", "没", "别"],
    courtesy=["谢谢", "请", "不客气"],
    question=["吗", "呢"],
)


@pytest.mark.parametrize(
    "reply",
    [
        "可以",
        "可以。",
        "好的，谢谢！",
        "好的谢谢",
        "可以可以",
        "没问题",
        "可以，B-1001",
        "可以，取消订单B-1001",
        "是，不客气",
    ],
)
def test_chinese_assent_runs(reply):
    assert CHINESE.read(reply, CANCEL) == Verdict.ASSENT


@pytest.mark.parametrize("judge", [BARE, CHINESE], ids=["no negators listed", "negators listed"])
@pytest.mark.parametrize(
    "reply",
    [
        *(
            "不可以",
            "不 可以",
            "不\u200b可以",
            "可以吗",
            "可以？",
            "可不可以",
            "可以不",
            "是不是",
            "谢谢",
            "可",
            "「可以」",
        ),
        *("可以，但是要退款", "可以，取消订单B-1002", "可以，不取消订单B-1001", "明天可以", "可以……", "yes"),
    ],
)
def test_chinese_doubt_runs_nothing(judge, reply):
    assert judge.read(reply, CANCEL) != Verdict.ASSENT


@pytest.mark.parametrize("reply", ["不要", "算了，谢谢", "谢谢，不要了"])
def test_chinese_refusals(reply):
    assert CHINESE.read(reply, CANCEL) == Verdict.REFUSAL


@pytest.mark.parametrize("reply", ["不可以", "可以吗", "可以，取消订单B-1001吗", "可以，不可恢复"])
def test_the_questions_own_negator_and_marker_are_not_lent_to_the_reply(reply):
    action = Action("取消订单B-1001吗？不可恢复。", CANCEL.calls)
    assert BARE.read(reply, action) == Verdict.OTHER


@pytest.mark.parametrize(
    ("question", "reply", "verdict"),
    [
        ("取消订单B-1001吗？", "好的，取消订单B-1001", Verdict.ASSENT),
        ("取消订单B-1001吗？", "好的，取消订单B-1001吗", Verdict.OTHER),
        ("取消订单B-1001，退款31.50元，可以吗？", "好的，取消订单B-1001", Verdict.ASSENT),
        ("取消订单B-1001，退款31.50元，可以吗？", "好的，取消订单B-1002", Verdict.OTHER),
        ("取消甲，乙，订单B-1001？", "好的，取消甲", Verdict.OTHER),
    ],
)
def test_a_reply_may_echo_the_clause_that_names_the_record(question, reply, verdict):
    assert CHINESE.read(reply, Action(question, CANCEL.calls)) == verdict


@pytest.mark.parametrize(
    ("accepted", "runs", "does_not"),
    [
        ("sí", "SI\u0301.", "si"),
        ("ja", "Ja, danke!", "ja nicht"),
        ("да", "Да!", "да нет"),
        ("はい", "はい。", "はいか"),
        ("네", "네.", "아니네"),
        ("ใช่", "ใช่", "ไม่ใช่"),
        ("हाँ", "हाँ।", "हाँ नहीं"),
        ("نعم", "\u200fنعم", "نعم؟"),
        ("👍", "👍🏿", "👍👎"),
    ],
)
def test_any_script_can_be_accepted(accepted, runs, does_not):
    judge = Judge(accept=[accepted])
    assert judge.read(runs, CANCEL) == Verdict.ASSENT
    assert judge.read(does_not, CANCEL) == Verdict.OTHER
