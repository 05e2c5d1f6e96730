"""Each mistake gets one message, which points at the place and says what to write."""

import re

import pytest

from tests.support.specs import domain_of, marked, mistakes_in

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


def service(line):
    return f'service shop "A shop." {{\n  mcp at SHOP_URL\n  {line}\n}}\nguidance "Last."'


def send(line):
    return 'service shop "A shop." { http at SHOP_URL }\n' + tool(line)


def example(line):
    return f'example "E" {{\n  call greet()\n  {line}\n}}\nguidance "Last."'


def field(line):
    return f"type A {{\n  {line}\n}}"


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
        (rule("order.price > 1"), "order", "`require order.price > 1`"),
        (rule('require order.price > 1 else "No."'), "else", "`otherwise"),
        (rule("require order.price > 1 otherwise Too cheap"), "Too", 'otherwise "Too cheap"'),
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
        (rule("require true").replace("rule r", "rule return window"), "window", "`rule return_window "),
        (rule("require true").replace("rule r", "rule own-orders"), "-", "`rule own_orders "),
        (rule("require true").replace("rule r", "rul r"), "rul", "did you mean `rule`?"),
        (tool('order.status = "pending"'), "order", '`set order.status = "pending"`'),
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
        # English in place of a sign
        (rule("require order.price is at most 5"), "is at most", "write `<=`"),
        (rule("require order.price greater than 5"), "greater than", "write `>`"),
        (rule("require order.price between 1 and 5"), "between", "two comparisons"),
        (rule("require order.placed_on > 30 days ago"), "ago", "`today - 30 days`"),
        (rule("require order.titles is empty"), "is empty", "count(the_list) == 0"),
        (rule('require order.titles contains "a"'), "contains", "`item in the_list`"),
        (rule("require order's price > 1"), "'s", "with a dot"),
        (rule('require order.status not "pending"'), '"pending"', 'order.status != "pending"'),
        (rule('require order.status == "pending" or "delivered"'), '"delivered"', "in ["),
        (rule('require order.status in ("pending", "delivered")'), ",", "in ["),
        (rule("require order.price > 1 and < 5"), "<", "repeat it"),
        (rule('require order.price > 1 if order.id == "a"'), '"a"', "if condition { require"),
        (tool('set order.status to "pending"'), "to", '`set order.status = "pending"`'),
        # Values
        (rule("require order.placed_on > 2026-01-15"), "2026-01-15", "in quotes"),
        (rule("require order.placed_on > 15/11/2026"), "15/11/2026", '"2026-03-31"'),
        (rule("require order.price < 10k"), "k", "in full"),
        (rule("require order.price < .5"), ".", "< 0.5`"),
        (rule("require order.price＞1"), "＞", "a plain `>`"),
        (rule("require order.id == B-1001"), "B", '`"B-1001"`'),
        (rule("require order.id == #W1001"), "==", "in quotes"),
        (rule("require order.id == ada@example.com"), "ada@example.com", "double quotes"),
        (rule("require price > 1"), "price", "`order.price`"),
        (rule("require not order.delivered_on"), "order.delivered_on", "`!= none`"),
        (rule("require orders(order_id) != none"), "orders", "`orders[...]`"),
        (rule('require order.id.lower() == "a"'), "(", "`lower(value)`"),
        (rule('require true otherwise "Say "no" now."'), "no", '`\\"`'),
        (rule('require true otherwise "Pay " + order.price'), "+", "in braces"),
        (rule('require true otherwise "Pay {{order.price}}."'), None, '"Order {order_id}"'),
        ('rule r "R" { on cancel require said(ordr_id) }', "ordr_id", "did you mean `order_id`?"),
        # A word or a sign too many or too few
        (rule("require that order.price > 1"), "order", "`require order.price > 1`"),
        (rule("require order price > 1"), "price", "`require order.price > 1`"),
        (rule("require order.price > = 1"), "=", "`require order.price >= 1`"),
        (rule('require order.price > 1 "No."'), '"No."', 'otherwise "No."'),
        (rule("for each title in order.titles { require true }"), "title", "`for title in"),
        (rule("if order.price > 1\n    require false"), "1", "if condition { ... }"),
        (rule("require true").replace("on cancel", "on: cancel"), ":", "`on cancel`"),
        (rule("require true").replace("on cancel", 'on "cancel"'), '"cancel"', "`on cancel`"),
        (rule("require true").replace("on cancel", "on cancel and greet"), "and", "`on cancel, greet`"),
        (rule("require true").replace("on cancel", "on all but greet"), "but", "`on all except greet`"),
        (rule('require true\n  instead "Ask."'), "instead", "below the `on` line"),
        (tool("return {id: id price: 1}"), "price", "{id: id, price: 1}"),
        (tool('let order.status = "pending"'), ".", "write `set`"),
        (field("first name: text"), "name", "`first_name: text`"),
        (field("name: text?"), "?", "`optional text`"),
        (field("names: text[]"), "[]", "`list of text`"),
        (field("name: text The full name."), "full", '`name: text "The full name."`'),
        ("guidance Be polite.", "Be", '`guidance "Be polite."`'),
        ("define fee = 5", "=", "money = 5"),
        (example('user: "Hi"'), ":", '`user "Hi"`'),
        (example('shopper "Hi"'), "shopper", "`user`, `call`"),
        (example("expect success"), "success", "`done`"),
        (rule('require order.status == "pending" or else "No."'), "else", "`otherwise"),
        (rule("require {order_id} != none"), "}", "`require order_id != none`"),
        (rule("require order.price >> 1"), ">>", "once"),
        (rule("require order.price =! 1"), "=!", "`!=`"),
        (rule("require true").replace("on cancel", "on all tools except greet"), "tools", "`on all except"),
        (rule("require order id != none"), "id", "`require order_id != none`"),
        (tool('return "{order price}"'), "price", "`order.price`"),
        (tool('set order.price = 1 and order.id = "a"'), "=", "a new line with `set`"),
        ('invariant i "I" {\n  for each order in orders\n  require true\n}', "order", "`each order in"),
        # English that denies
        (rule("require order.price must not be 0"), "must not be", "`!=`"),
        (rule("require order.price must be at least 5"), "must be at least", "`>=`"),
        (rule("require order.price cannot exceed 5"), "cannot exceed", "`<=`"),
        (rule("require order.price is not less than 5"), "is not less than", "`>=`"),
        (rule("require order.price never < 0"), "never <", "`>=`"),
        (rule("require order.id must not be in order.titles"), "must not be in", "`not in`"),
        (rule("require order.placed_on is not in the future"), "is not in the future", "`today`"),
        (rule('require status of order == "pending"'), "of", "`order.status`"),
        (rule("require any(true for o in values(orders) where o.price > 1)"), "where", "write `if`"),
        # A line's first word
        (rule("deny if order.price > 1"), "deny", "what must hold"),
        (rule("Check that order.price > 1"), "Check", "`require condition"),
        (rule("when order.price > 1 { require false }"), "when", "`if condition"),
        (rule("require true").replace("on cancel", "applies to cancel"), "applies", "`on some_tool"),
        (rule("require true").replace("  let", "  - let"), "-", "remove it"),
        (rule("require true\n}\nrequire false"), "require", "between the braces"),
        (tool("subtract 1 from order.price"), "subtract", "-= amount"),
        (tool('confirm t "Sure?"'), "confirm", "below the `}`"),
        (example('customer "Hi"'), "customer", "`user "),
        (
            'policy p "P" { on cancel require true }\nexample "E" { call greet() expect denied by p }',
            "policy",
            "`rule`",
        ),
        # Declarations as other languages write them
        ('tool t(id) "T" { return id }', "(", "`input order_id: text`"),
        ('tool t "T" {\n  input a: int, b: int\n}', ",", "a new line with `input`"),
        (field("count: int = 0"), "=", "`optional`"),
        (field('size: "big" or "small"'), '"big"', "`one of ("),
        (field("name: text (optional)"), "(optional)", "`optional text`"),
        (field("born: date (YYYY-MM-DD)"), "(YYYY-MM-DD)", "a description"),
        ('data more: map of Order from "more.json"', "from", "data/more.json"),
        (field("optional name: text"), "name", "`name: optional text`"),
        ('tool t "T" {\n  id: text\n}', "id", "`input id: text`"),
        ("type A { a: int }\ntable B { b: A }\ndata b: B", "table", "`type`"),
        ("guidance { Be polite. }", "{", '`guidance "Be polite."`'),
        (rule("require order.price is positive"), "is positive", "`> 0`"),
        (rule("require true").replace("on cancel", "on everything except greet"), "except", "`on all except"),
        ("currency €", "€", "$1,234.56"),
        # Services
        (service("http at https://shop.example/api"), "://", "`http at SHOP_URL`"),
        (service("token = SHOP_TOKEN"), "=", "`token from SHOP_TOKEN`"),
        (service("token from $SHOP_TOKEN"), "$", "the name alone"),
        (service("header X-Key from SHOP_KEY"), "X", '`header "X-Key" from SHOP_KEY`'),
        (service("timeout 5s"), "s", "`seconds`"),
        (service('lookup orders by id with call "get"'), "lookup", "`look up`"),
        (service('look up orders with call "get"'), "with", "look up orders by id with"),
        (service("url SHOP_URL"), "url", "`http`, `mcp`"),
        (send("send post /orders/{id} to shop"), "/", '`send post "/orders/{id}" to shop`'),
        (send('send "/orders" to shop'), '"/orders"', "send post"),
        (send('send post "/orders" with {id: id} to shop'), "with", '"/orders" {id: id} to'),
        (send('send post "/orders" {id} to shop'), "}", "`{name: value}`"),
        (send('send post "/orders" to shop returns Order'), "returns", "`returning`"),
    ],
)
def test_a_mistake_is_pointed_at_and_explained(text, place, advice):
    [mistake] = mistakes_in(SHOP + text)
    assert advice in mistake.help
    assert place in (None, marked(mistake))
    assert not re.search(r"NAME|STRING|LBRACE|\$END|ANON|Token", str(mistake))


@pytest.mark.parametrize(
    ("line", "warned"),
    [
        ("return orders[buyer]", True),
        ("return buyer in orders", True),
        ("return buyer == sale", True),
        ("set session.latest = buyer", True),
        ("return orders[text(buyer)]", False),
        ("set session.latest = sale", False),
    ],
)
def test_a_key_of_another_collection_gets_a_warning(line, warned):
    declarations = "data buyers: map of text\nsession latest: optional key of orders\n"
    text = (
        f'{SHOP}{declarations}tool t "T" {{ input buyer: key of buyers  input sale: key of orders  {line} }}'
    )
    assert ["is a key of" in each.message for each in domain_of(text).spec.warnings] == [True] * warned


def test_a_message_shows_file_line_column_source_and_fix():
    [mistake] = mistakes_in('tool t "T" {\n  input count: int\n  return cuont\n}')
    assert str(mistake) == (
        "test.charter:4:10: error: `cuont` is not known here\n"
        " 4 |   return cuont\n"
        "   |          ^^^^^\n"
        "   = help: did you mean `count`?"
    )


def test_an_unreadable_rule_causes_no_errors_about_what_it_would_have_required():
    [mistake] = mistakes_in(
        'session who: optional text\ntool t "T" { return lower(session.who) }\n'
        'rule r "R" { on t require session.who != none ] ] }'
    )
    assert mistake.line == 4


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
