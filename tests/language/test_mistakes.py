"""Each mistake gets one message, which points at the place and says what to write."""

import re

import pytest

from tests.support.specs import marked, mistakes_in

SHOP = """
type Order {
  id: text
  status: one of ("pending", "delivered")
  price: money
  placed_on: date
  delivered_on: optional date
  titles: list of text
}
data orders: map of Order
session customer: optional text
tool cancel "Cancel an order." {
  input order_id: key of orders
  return orders[order_id]
}
tool greet "Say hello." {
  return "Hello"
}
"""


def rule(line):
    return f'rule r "A rule." {{\n  on cancel\n  let order = orders[order_id]\n  {line}\n}}\nguidance "Last."'


def tool(line):
    return f'tool t "A tool." {{\n  input id: text\n  let order = orders[id]\n  {line}\n}}\nguidance "Last."'


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        (rule('require order.status = "pending"'), "=", "write `==`"),
        (rule('require order.status === "pending"'), "===", "write `==`"),
        (rule('require order.status <> "pending"'), "<>", "write `!=`"),
        (rule('require order.status is "pending"'), "is", "write `==`"),
        (rule("require order.price => 5"), "=>", "write `>=`"),
        (rule("require order.price ≤ 5"), "≤", "write `<=`"),
        (rule("require order.price > 1 && order.price < 5"), "&&", "write `and`"),
        (rule("require order.price > 1 || order.price < 5"), "||", "write `or`"),
        (rule("require order.price > 1 AND order.price < 5"), "AND", "write `and`"),
        (rule("require !(order.price > 1)"), "!", "write `not`"),
        (rule("require 1 < order.price < 5"), "<", "join two with `and`"),
        (rule("require (order.price > 1) == True"), "True", "write `true`"),
        (rule("require order.delivered_on != null"), "null", "write `none`"),
        (rule("require order.status == “pending”"), "“", "straight quotes"),
        (rule("require order.status == 'pending'"), "'", "double quotes"),
        (rule('require order.status == "pending'), '"pending', 'end it with a straight `"`'),
        (rule("require order.status == pending"), "pending", '`"pending"` in quotes'),
        (rule('require order.status == "pendng"'), '"pendng"', "did you mean `pending`?"),
        (rule('require order.status in ["pending", "shipped"]'), '["pending", "shipped"]', "`delivered`"),
        (rule('require order.staus == "pending"'), "staus", "did you mean `status`?"),
        (rule("require order.price <= $50"), "$", "the amount alone"),
        (rule("require order.price <= 10% * 3"), "%", "as a decimal"),
        (rule('require order.price <= "50"'), '"50"', "without quotes"),
        (rule("require order.price <= 1,000"), ",", "without separators"),
        (rule("require order.price > 1;"), ";", "leave it out"),
        (rule("require order.price > 1 // why"), "//", "`#`"),
        (rule("requires order.price > 1"), "requires", "did you mean `require`?"),
        (rule("Require order.price > 1"), "Require", "did you mean `require`?"),
        (rule("order.price > 1"), "order", "start it with"),
        (rule('require order.price > 1 else "No."'), "else", "`otherwise"),
        (rule("require order.price > 1 otherwise Too cheap"), "Too", 'otherwise "Why not."'),
        (rule("require (order.price > 1"), "(", "add the missing `)`"),
        (rule("require order.price >\n  require true"), ">", "finish the line"),
        (rule("require order.price"), "order.price", "compare it"),
        (rule("require today - order.placed_on <= 30"), "30", "add a unit"),
        (rule("require today - order.placed_on <= 30 dais"), "dais", "did you mean `days`?"),
        (rule("require today - order.placed_on <= 6 months"), None, "compare dates"),
        (rule("require today - order.delivered_on <= 30 days"), "order.delivered_on", "!= none"),
        (rule('require order.placed_on > "01/02/2026"'), '"01/02/2026"', '"2026-03-01"'),
        (rule("require now > order.placed_on"), None, "`date(...)`"),
        (rule("require order.id == 02134"), "02134", '`"02134"`'),
        (rule("require customer != none"), "customer", "`session.customer`"),
        (rule("require order.titles.length > 0"), "length", "`count(order.titles)`"),
        (rule("require len(order.titles) > 0"), "len", "`count`"),
        (rule("require any(o.price > 1 for o in orders)"), "orders", "`values(orders)`"),
        (rule("require before(order.price) > 0"), "before", "`let`"),
        (rule("set order.price = 0\n  require true"), "set order.price = 0", "`require`"),
        (rule('require true otherwise "Order {order_id is bad."'), None, "close it"),
        (rule('require true otherwise "Order {ordr_id} is bad."'), "ordr_id", "did you mean `order_id`?"),
        (rule("require true").replace("on cancel", "on cancel, greet"), "order_id", "take `greet` off"),
        (rule("require true").replace("on cancel", "on cancle"), "cancle", "did you mean `cancel`?"),
        (rule("require true").replace("  on cancel\n", ""), None, "on some_tool"),
        (rule("require true").replace("\n}", ""), "{", "add the missing `}`"),
        (rule("require true\n}"), "}", "remove it"),
        (rule("require true").replace(' "A rule."', ""), "{", "The rule as a sentence"),
        (rule("require true").replace("rule r", "rule return window"), "window", "`return_window`"),
        (rule("require true").replace("rule r", "rule own-orders"), "-", "`own_orders`"),
        (rule("require true").replace("rule r", "rul r"), "rul", "did you mean `rule`?"),
        (tool('order.status = "pending"'), "order", "`set`"),
        (tool('set order.status == "pending"'), "==", "write `=`"),
        (tool('set order.status = "lost"'), '"lost"', "choose from"),
        (tool('set id = "x"'), "id", "`let`"),
        (tool("input late: text"), "input", "inputs come first"),
        (tool("let n = 0\n  set n += order.price"), "order.price", "`let total: money = 0`"),
        (tool('let xs = []\n  add "a" to xs'), '"a"', "`let names: list of text = []`"),
        (tool('set orders["x"] = {id: "x"}'), '{id: "x"}', "add `status: ...`"),
        (tool("if order.price > 1 then return 1"), "then", "if condition { ... }"),
        ("type A { name: string }", "string", "write `text`"),
        ("type A { name text }", "text", "name: text"),
        ("type A { name = text }", "=", "write `:`"),
        ("type A { name: text\ntype B { name: text }", "{", "add the missing `}`"),
        ("type A { kind: one of (big, small) }", "big", 'one of ("'),
        ("type A { next: A }", "A", "`key of`"),
        ("type A { order: key of order }", "order", "did you mean `orders`?"),
        ("define a: int = a", "a", "`for`"),
        ('timezone "Europe/Pari"', '"Europe/Pari"', "did you mean `Europe/Paris`?"),
        ('currency "USD"', '"USD"', "$1,234.56"),
        ('confirmations { accept "ok" decline "OK" }', '"OK"', "keep it in one"),
        ('example "E" { call cancel(order_id = "A") }', "=", "write `:`"),
        ('example "E" { call cancel(id: "A") }', "id", "`order_id`"),
    ],
)
def test_a_mistake_is_pointed_at_and_explained(text, place, advice):
    [mistake] = mistakes_in(SHOP + text)
    assert advice in mistake.help
    assert place in (None, marked(mistake))
    assert not re.search(r"NAME|STRING|LBRACE|\$END|ANON|Token", str(mistake))


def test_a_message_shows_file_line_column_source_and_fix():
    [mistake] = mistakes_in('tool t "T" {\n  input count: int\n  return cuont\n}')
    assert str(mistake) == (
        "test.charter:4:10: error: `cuont` is not known here\n"
        " 4 |   return cuont\n"
        "   |          ^^^^^\n"
        "   = help: did you mean `count`?"
    )


def test_syntax_and_type_errors_are_reported_together_without_echoes():
    found = mistakes_in(
        'type A { x: = }\ndata items: map of A\ntool t "T" { return 1 + "a" }\n'
        'tool u "U" { return 1 1 }\nrule r "R" { on u, t require nope }'
    )
    assert [each.line for each in found] == [2, 4, 5, 6]


@pytest.mark.parametrize(
    "text",
    [
        "define x: int = " + "(" * 5000 + "1" + ")" * 5000,
        "define x: int = " + "1 + " * 5000 + "1",
        "type A = " + "list of " * 5000 + "int",
        'tool t "T" { ' + "if true { " * 100 + "}" * 100 + "}",
        "".join(f"define d{n}: int = d{n + 1}\n" for n in range(500)) + "define d500: int = 1",
        "".join(f"type T{n} {{ a: T{n + 1} b: T{n + 1} }}\n" for n in range(30)) + "type T30 { a: int }",
        "# " + "x" * 1_000_000,
    ],
    ids=["parentheses", "sum", "type", "blocks", "definitions", "doubling", "size"],
)
def test_a_spec_past_a_limit_is_refused(text):
    assert re.search("more than|limit", mistakes_in(text)[0].message)
