from tests.privacy.conftest import CARD, IDA, TYPED, holds_the_card, wallet  # noqa: F401
from tests.support.mcp import Person, call


def test_a_card_in_the_arguments_reaches_only_its_input(serve, wallet):  # noqa: F811
    served = serve(wallet, verified=IDA)
    outcome = served.run(lambda client: call(client, "top_up", card=TYPED, amount=5), Person())
    [id] = served.store.personal.conversations_of("traveller_id", "ida")
    assert served.store.export()["travellers"]["ida"]["card"] == CARD
    assert not holds_the_card([outcome, served.store.conversations.trace(id)])
