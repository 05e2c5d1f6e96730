from pathlib import Path

import pytest

import charter

CARD, TYPED, STAND_IN = "4242424242424242", "4242 4242 4242 4242", "[card *4242]"
IDA = {"traveller_id": "ida"}


@pytest.fixture(scope="session")
def wallet():
    return charter.load(Path(__file__).parent / "wallet.charter")


def holds_the_card(thing):
    text = thing.decode(errors="replace") if isinstance(thing, bytes) else repr(thing)
    return CARD in text or TYPED in text


def files_of(path):
    return b"".join(each.read_bytes() for each in Path(path).parent.glob(f"{Path(path).name}*"))
