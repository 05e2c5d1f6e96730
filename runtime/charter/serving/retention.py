"""Lets go, while a server runs, of what has been kept for long enough."""

import asyncio
import time
from datetime import timedelta
from itertools import count

from charter.base.logs import get_logger
from charter.stores.database import Database
from charter.stores.protocol import StoreError

log = get_logger(__name__)

_ROUND_SECONDS = 60
_ROUNDS_BETWEEN_EXPIRIES = 60
_MOST_NAMED = 20
_REST_AFTER_REWRITING = 1000
"""Writes wait while SQLite's file is rewritten, so the next time is this many times as long away."""


async def keep_tidy(store: Database, retention: timedelta | None) -> None:
    """Runs until it is cancelled. Any number of workers may do so at once."""
    next_rewrite = time.monotonic()
    for round in count():
        try:
            await store.run(store.personal.drop_lapsed_values)
            if retention and round % _ROUNDS_BETWEEN_EXPIRIES == 0:
                await _expire(store, retention)
                if (start := time.monotonic()) >= next_rewrite:
                    await store.run(store.personal.scrub)
                    next_rewrite = start + (time.monotonic() - start) * _REST_AFTER_REWRITING
        except StoreError as error:
            log.error("the store failed", cause=str(error))
        await asyncio.sleep(_ROUND_SECONDS)


async def _expire(store: Database, retention: timedelta) -> None:
    erasure = await store.run(store.personal.expire, retention)
    if erasure.erased:
        log.info("conversations past their retention time were erased", count=erasure.erased)
    if kept := [*erasure.kept_unsettled, *erasure.kept_waiting]:
        message = "conversations past their retention time are kept until an operator closes them"
        log.warning(message, count=len(kept), conversations=kept[:_MOST_NAMED])
