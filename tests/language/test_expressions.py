from decimal import Decimal, localcontext

import pytest

from tests.support.specs import domain_of, mistakes_in

PRELUDE = """
currency "1.234,56 €"
timezone "America/New_York"
now "2026-03-07T12:00:00"
type Book { title: text, price: money, year: int, note: optional text }
data books: map of Book = {
  "B-09": {title: "Knots", price: 0.10, year: 2001},
  "B-10": {title: "Tides", price: 1234.5, year: 1999, note: "signed"},
  "X-77": {title: "Moss", price: 0.20, year: 2001},
}
"""


def outcome_of(expression):
    return domain_of(f'{PRELUDE} tool t "T" {{ return {expression} }}').session().call("t")


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2 == 0.3", True),
        ("7 / 2 + 2 * -3", Decimal("-2.5")),
        (
            "[round(2.675, 2), round(2.5), round(-2.5), floor(-0.5), ceiling(0.1)]",
            [Decimal("2.68"), 3, -3, -1, 1],
        ),
        ('"{books["B-10"].price} or {money(-0.005)}"', "1.234,50 € or -0,01 €"),
        ('"{36 hours}, {true}, {[1, 2]}, \\{x}"', "1 day 12 hours, yes, 1, 2, {x}"),
        ('"""  One\n    line.\n"""', "  One line."),
        ("today + 30 days", "2026-04-06"),
        ('(date("2024-01-31") or today) + 1 month', "2024-02-29"),
        ("now + 24 hours", "2026-03-08T13:00:00"),
        ('(datetime("2026-11-01T01:30:00") or now) + 1 hour', "2026-11-01T01:30:00-05:00"),
        ('[now == "2026-03-07T17:00:00Z", now in ["2026-03-07 12:00"]]', [True, True]),
        ('now < "2026-03-07T13:00:00+02:00"', False),
        ('(now - "2026-03-07T10:30:00") / 1 minute', 90),
        ('date(datetime("2026-03-08T02:00:00Z") or now)', "2026-03-07"),
        ("[weekday(today), time(now)]", ["saturday", "12:00"]),
        ('next_id(books, "B-", 2)', "B-11"),
        ("[b.title for b in values(books) if b.year == 2001]", ["Knots", "Moss"]),
        ('[b.year for b in values(books) if lower(b.title) == "tides"]', [1999]),
        (
            "[b.title for b in values(books) sorted by b.year descending, b.price descending]",
            ["Moss", "Knots", "Tides"],
        ),
        ('[id for id, b in books if b.note != none and b.note != ""]', ["B-10"]),
        ('[b.note or "-" for b in values(books)]', ["-", "signed", "-"]),
        ("[a * b for a, b in pairs([1, 2], [3, 4])]", [3, 8]),
        ("[count(books), sum(n for n in range(1, 4)), max([1, 5]) or 0, min(2, 3)]", [3, 10, 5, 2]),
        ('{"a": 1, "b": 2}["b"]', 2),
        ('(books["B-09"] with {year: 1}).year + books["B-09"].year', 2002),
        ('["B-09" in books, "B-11" not in books, 2 not in [1]]', [True, True, True]),
        ('unique(split("a,b,a", ","))', ["a", "b"]),
        (
            '[calculate("(1.1 + 2.2) * -3"), calculate("2 ** 9"), calculate("1/0")]',
            [Decimal("-9.9"), None, None],
        ),
        ('if false then "a" else if true then "b" else "c"', "b"),
    ],
)
def test_value(expression, value):
    assert outcome_of(expression).result == value


@pytest.mark.parametrize(
    "expression", ['books["nope"]', "[1][1]", "[1][-1]", "1 / 0", "range(0, 10000)", "today + 9000 years"]
)
def test_a_fault_fails_the_call(expression):
    assert outcome_of(expression).status == "failed"


def test_the_hosts_decimal_context_does_not_round_money():
    with localcontext(prec=2):
        assert outcome_of("sum(b.price for b in values(books))").result == Decimal("1234.80")


def test_keywords_serve_as_names():
    domain = domain_of("""
        type Row { type: text  date: date  text: text  data: int  if: bool  days: int  from: text }
        tool t "T" {
          input type: Row
          input date: int = 2
          let on = type.days + type.data + date
          return {set: type.date + on days, from: type.from}
        }""")
    row = {"type": "", "date": "2026-01-01", "text": "", "data": 1, "if": True, "days": 1, "from": "x"}
    assert domain.session().call("t", {"type": row}).result == {"set": "2026-01-05", "from": "x"}


def test_text_that_looks_like_python_stays_text():
    domain = domain_of('tool t "T" { input __import__: text  return "\\"); exit() #" + __import__ }')
    assert domain.session().call("t", {"__import__": "{today}"}).result == '"); exit() #{today}'


@pytest.mark.parametrize(
    ("body", "accepted"),
    [
        ("return n + 1", False),
        ("return n == 1", True),
        ("require n != none  return n + 1", True),
        ("if n == none { return 0 }  return n + 1", True),
        ("if n != none { let a = n }  return n + 1", False),
        ("return n == none or n > 1", True),
        ("return n != none or n > 1", False),
        ("let m = n  require m != none  set m = none  return m + 1", False),
    ],
)
def test_an_optional_needs_a_test(body, accepted):
    assert (not mistakes_in(f'tool t "T" {{ input n: optional int  {body} }}')) == accepted


def test_a_rule_narrows_only_the_tools_that_it_covers():
    text = """
        session who: optional text
        tool a "A" { return upper(session.who) }
        tool b "B" { return upper(session.who) }
        rule known "K" { on a  require session.who != none }"""
    assert [each.line for each in mistakes_in(text)] == [5]


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("return held or true_too", None),
        ("return held or false or true_too", None),
        ("require held != none  return held or true_too", True),
        ("return held == true or true_too", True),
        ("return held or true", False),
    ],
)
def test_or_after_an_optional_bool_never_hides_a_true_condition(body, result):
    text = f'tool t "T" {{ input held: optional bool  let true_too = 1 < 2  {body} }}'
    if result is None:
        assert "could mean two things" in mistakes_in(text)[0].message
    else:
        assert domain_of(text).session().call("t", {"held": False}).result is result


def test_an_absent_field_equals_one_that_is_none():
    knots = '{title: "Knots", price: 0.10, year: 2001, note: none}'
    tests = (
        f'{knots} == books["B-09"], {knots} in values(books), count(unique([books["B-09"], {knots}])) == 1'
    )
    assert outcome_of(f'[{tests}, {knots} != books["X-77"]]').result == [True] * 4


def test_a_looser_name_cannot_put_a_wrong_value_into_a_list():
    [mistake] = mistakes_in('tool t "T" { let a = [1]  let b: list of number = a  add 0.5 to b  return a }')
    assert "`list of int`, does not allow" in mistake.message


def test_a_search_over_keys_and_records_uses_an_index(monkeypatch):
    session = domain_of(
        f'{PRELUDE} tool t "T" {{ return [id for id, book in books if book.year == 2001] }}'
    ).session()
    monkeypatch.setattr("charter.sessions.contexts.EntryCache.whole", None)
    assert session.call("t").result == ["B-09", "X-77"]
