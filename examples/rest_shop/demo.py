"""Starts the shop, and makes the calls that an agent might. The shop's log shows what reaches it."""

import os
import secrets
import threading
from pathlib import Path

from server import Shop

import charter

shop = Shop(token=secrets.token_hex())
threading.Thread(target=shop.serve_forever, daemon=True).start()
os.environ |= {"SHOP_URL": shop.url, "SHOP_TOKEN": shop.token}

session = charter.load(Path(__file__).with_name("shop.charter")).session(live=True)


def show(what: str, outcome: charter.Outcome | None) -> None:
    assert outcome
    print(f"{what}: {outcome.status}: {outcome.message or outcome.result}", flush=True)


session.user("Hello, I am mia@example.com.")
show("Identify", session.call("find_customer", {"email": "mia@example.com"}))
show("Someone else's order", session.call("cancel_order", {"order_id": "T-3", "reason": "no longer wanted"}))
show("A shipped order", session.call("cancel_order", {"order_id": "T-2", "reason": "too slow"}))
show("Its parcel", session.call("track_order", {"order_id": "T-2"}))
show("A pending order", session.call("cancel_order", {"order_id": "T-1", "reason": "ordered twice"}))
show("Yes", session.user("Yes, please."))
print("Credit in the shop's own records:", shop.data["customers"]["mia"]["credit"])
