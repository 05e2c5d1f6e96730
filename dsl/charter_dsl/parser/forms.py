"""How each declaration and each line is written, by the word that begins it."""

DECLARATIONS = {
    "domain": 'domain shop "What it is for."',
    "include": 'include "shared/types.charter"',
    "currency": 'currency "$1,234.56"',
    "timezone": 'timezone "Europe/Paris"',
    "now": 'now "2026-04-15T12:00:00"',
    "type": "type Book { name: text }",
    "data": "data orders: map of Order",
    "spreadsheet": 'spreadsheet orders { key "Order no."  dates like "31/01/2026" }',
    "changes": 'changes { rename orders.note to remark  fill orders.channel with "web" }',
    "session": "session customer_id: optional key of customers",
    "define": "define fee(order: Order): money = 5",
    "tool": 'tool name "What it does." { input id: text  return id }',
    "rule": 'rule name "The rule as a sentence." { on some_tool  require a == b }',
    "invariant": 'invariant name "What always holds." { each order in orders  require a == b }',
    "service": 'service shop "What it is." { http at SHOP_URL  look up books by id with get "/books/{id}" }',
    "passcode": 'passcode texted "Your code?" { for session.id  send post "/sms" {text: code} to sms }',
    "mask": 'mask passport like "{2 letters}{7 digits}" showing last 3',
    "guidance": 'guidance "A sentence for the model."',
    "help": 'help "articles"',
    "confirmations": 'confirmations { accept "yes"  decline "no" }',
    "languages": "languages en, es, it",
    "language": 'language it { accept "va bene"  translate "Cancel it?" as "Annullare?" }',
    "confirm": 'confirm some_tool "The question?"',
    "offer": 'offer some_tool "Cancel an order"',
    "done": 'done some_tool "Order {order_id} has been cancelled."',
    "refusal": 'refusal some_rule "Order {order_id} cannot be cancelled any more."',
    "example": 'example "Its title" { user "Hello"  call some_tool(id: "A")  expect done }',
}
CLOSERS = {"{": "}", "(": ")", "[": "]"}

_CHECKS = {
    "let": "let name = value",
    "require": 'require condition otherwise "Why not."',
    "if": "if condition { ... }",
    "for": "for line in order.lines { ... }",
}
_PHRASES = {
    kind: f'{kind} "a phrase", "another"' for kind in ("accept", "decline", "negate", "courtesy", "question")
}
LINES = {
    "tool": {
        "input": 'input name: text "What it is."',
        "detail": 'detail day: date asked as "On which day?"',
        **_CHECKS,
        "set": "set order.status = value",
        "add": "add value to some_list",
        "remove": "remove orders[id]",
        "send": 'send post "/orders/{id}/cancel" {reason: reason} to some_service',
        "return": "return value",
        "handoff": "handoff",
    },
    "rule": {
        "on": "on some_tool, another_tool",
        "instead": 'instead "What to do."',
        **_CHECKS,
        "needs": "needs approval by manager",
        "allow": "allow 3 failures in 1 hour per email",
    },
    "invariant": {"each": "each order in orders", **_CHECKS},
    "service": {
        "http": "http at SHOP_URL",
        "mcp": "mcp at SHOP_URL",
        "sql": "sql at SHOP_DATABASE",
        "token": "token from SHOP_TOKEN",
        "oauth": "oauth at SHOP_TOKEN_URL client SHOP_CLIENT secret SHOP_SECRET",
        "header": 'header "X-Api-Key" from SHOP_KEY',
        "timeout": "timeout 5 seconds",
        "idempotency": 'idempotency key in "Idempotency-Key"',
        "look": 'look up orders by id with get "/orders/{id}"',
        "search": 'search orders by email with get "/orders" {email: email} under "items"',
        "ask": 'ask parcel with get "/parcels/{order_id}"',
        "outcome": 'outcome of key with get "/requests/{key}" under "status" made when "succeeded"',
    },
    "passcode": {
        **_CHECKS,
        "for": "for session.customer_id",
        "send": 'send post "/messages" {to: phone, text: "Your code is {code}"} to some_service',
        "expires": "expires after 5 minutes",
        "lasts": "lasts 15 minutes",
        "allow": "allow 5 failures in 1 hour",
    },
    "spreadsheet": {
        "key": 'key "Order no."',
        "tab": 'tab "Orders 2026"',
        "dates": 'dates like "31/01/2026"',
        "numbers": 'numbers like "1.234,56"',
        "column": 'column "Paid on" as paid_at',
        "ignore": 'ignore "Remarks", "Checked by"',
    },
    "changes": {
        "rename": "rename orders.note to remark",
        "fill": 'fill orders.channel with "web"',
        "retire": "retire orders.note",
        "keep": "keep orders.fee as money",
        "convert": 'convert times to "Europe/Paris"',
    },
    "confirmations": {**_PHRASES, "lapse": "lapse after 10 minutes"},
    "language": {
        **_PHRASES,
        "words": 'words all "tutto", "tutti"',
        "say": 'say which_one "Quale intende?"',
        "translate": 'translate "Cancel order {order_id}?" as "Annullare {order_id}?"',
    },
    "example": {
        "user": 'user "What the customer says."',
        "call": 'call some_tool(id: "A")',
        "expect": "expect denied by some_rule",
        "given": 'given orders["A"].status = "pending"',
        "verified": 'verified customer_id: "ada"',
        "now": DECLARATIONS["now"],
        "approve": "approve as manager",
        "reject": "reject as manager",
        "enter": "enter passcode",
    },
}
"""By declaration, the lines between its braces."""
LINE_STARTS = {word for lines in LINES.values() for word in lines}
GUIDES = {
    "from": "from line.id for line in order.lines shown as line.title",
    "suggest": "suggest line.id for line in order.lines shown as line.title",
    "shown": "from line.id for line in order.lines shown as line.title",
    "one": "one for each old in another_input",
    "asked": 'asked as "Which one?"',
    "when": "when condition",
    "usually": "usually value",
    "computed": "computed as value",
    "unmasked": "unmasked card",
}
"""The lines that can follow an input or a detail."""
CONTINUATIONS = ("otherwise", "else", "and", "or", "reported", "refused", *GUIDES)
"""The words that a long line is usually broken before."""
