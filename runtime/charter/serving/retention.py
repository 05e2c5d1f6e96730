"""Lets go, while a server runs, of what has been kept for long enough."""

import asyncio
from datetime import timedelta
from itertools import count

from charter.base.logs import get_logger
from charter.stores.database import Database
from charter.stores.protocol import StoreError

log = get_logger(__name__)

_ROUND_SECONDS = 60
_ROUNDS_BETWEEN_EXPIRIES = 60
_MOST_NAMED = 20


async def keep_tidy(store: Database, retention: timedelta | None) -> None:
    """Runs until it is cancelled. Any number of workers may do so at once."""
    for round in count():
        try:
            if retention and round % _ROUNDS_BETWEEN_EXPIRIES == 0:
                await _expire(store, retention)
            await store.run(store.personal.drop_lapsed_values)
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
