"""The processor time of one poll of the operators' list, by the length of the listed conversations.

python benchmarks/waiting_list.py

A worker's first poll reads every event of every listed conversation. Later ones read only what is new.
"""

import tempfile
import time
from pathlib import Path

import charter
from charter.serving.waiting import WaitingList
from charter.trace.events import AgentMessage, End, UserMessage

CONVERSATIONS = 200


def main() -> None:
    domain = charter.load("bookshop")
    for length in 10, 100, 400:
        with tempfile.TemporaryDirectory() as folder, domain.open(Path(folder, "shop.db")) as store:
            for _ in range(CONVERSATIONS):
                talk = [UserMessage("Where is my order?"), AgentMessage("It is on its way.")] * (length // 2)
                store.commit(domain.session(store=store).trace, [*talk, End("handoff")], [])
            waiting, times = WaitingList(domain.spec, store.conversations), []
            for _ in range(6):
                began = time.process_time()
                assert len(waiting.read("ended", CONVERSATIONS, "")) == CONVERSATIONS
                times.append(1000 * (time.process_time() - began))
        print(
            f"{length:4} events each: first poll {times[0]:6.0f} ms, later ones {sum(times[1:]) / 5:4.1f} ms"
        )


if __name__ == "__main__":
    main()
