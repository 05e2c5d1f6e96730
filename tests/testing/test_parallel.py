"""Cores change how long a search takes, and nothing else."""

import multiprocessing
import os
import sys
import time
from contextlib import closing

import pytest

import charter
from charter.base.errors import CharterError, InputError
from charter.stores.protocol import ABSENT
from charter.testing import check_properties, review
from charter.testing.parallel import map_in_order
from charter.testing.search import loop

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]

NEVER_RETURNED = 'set order.status = "returned"', ""
ANYONES_ORDER = "on cancel_order, return_order", "on return_order"


@pytest.fixture
def short_shards(monkeypatch):
    """Nine conversations make three shards."""
    monkeypatch.setattr(loop, "_SHARD_UNIT", 1)


@pytest.mark.parametrize(
    ("conversations", "sizes"), [(1, [1]), (199, [199]), (201, [101, 100]), (800, [200] * 4)]
)
def test_the_shards_play_every_conversation(conversations, sizes):
    assert [each.conversations for each in loop.split(conversations, seed=0)] == sizes


@pytest.mark.slow
@pytest.mark.parametrize("fail_fast", [False, True])
def test_a_report_is_the_same_on_any_number_of_cores(bookshop, short_shards, fail_fast):
    domain = charter.load(bookshop(NEVER_RETURNED, ANYONES_ORDER))
    alone, shared = (
        check_properties(domain, conversations=9, fail_fast=fail_fast, workers=workers) for workers in (1, 2)
    )
    assert alone.findings
    assert alone == shared
    assert (alone.conversations < 9) == fail_fast


@pytest.mark.slow
def test_a_review_is_the_same_on_any_number_of_cores(bookshop, short_shards):
    new = charter.load(bookshop(NEVER_RETURNED, ANYONES_ORDER))
    alone, shared = (review("bookshop", new, conversations=9, workers=workers) for workers in (1, 3))
    assert alone.differences
    assert alone == shared


def test_coverage_adds_up():
    one, other, both = (check_properties("bookshop", conversations=1, seed=n).coverage for n in (1, 2, 1))
    both.add(other)

    def counts(coverage):
        rule, tool = coverage.rules["identify_first"], coverage.tools["list_orders"]
        return coverage.calls, rule.allowed, rule.conditions[0].allowed, tool.outcomes["done"]

    assert counts(both) == tuple(map(sum, zip(counts(one), counts(other), strict=True)))
    assert both.rules["identify_first"].line == one.rules["identify_first"].line


@pytest.mark.slow
def test_results_come_in_order_from_other_processes_with_their_progress():
    def work(job, progress):
        progress()
        return job, ABSENT, os.getpid()

    ticks = []
    jobs, absent, processes = zip(*map_in_order(work, range(5), 2, lambda: ticks.append(1)), strict=True)
    assert (jobs, set(absent), len(ticks)) == ((0, 1, 2, 3, 4), {ABSENT}, 5)
    assert len(set(processes) - {os.getpid()}) == 2


@pytest.mark.slow
def test_a_workers_error_is_raised():
    def work(job, progress):
        raise InputError(f"job {job}")

    with pytest.raises(InputError, match="job 0"):
        list(map_in_order(work, range(2), 2))


@pytest.mark.slow
def test_a_worker_that_dies_is_an_error_and_no_pass():
    with pytest.raises(CharterError, match="exit code 9"):
        list(map_in_order(lambda job, _: job and os._exit(9), range(2), 2))


@pytest.mark.slow
def test_leaving_early_stops_the_workers():
    before = multiprocessing.active_children()
    with closing(map_in_order(lambda job, _: time.sleep(job), [0, 600], 2)) as results:
        next(results)
    assert multiprocessing.active_children() == before
