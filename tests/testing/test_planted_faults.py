import pytest

from benchmarks.property_testing import planted_faults, without
from charter.testing import check_properties
from charter_dsl import syntax

FAULTS = planted_faults()


def test_every_fault_still_fits_its_spec():
    assert len({fault.text() for fault in FAULTS.values()}) == len(FAULTS) >= 20


@pytest.mark.slow
def test_a_money_invariant_alone_leads_to_the_benchmarks_double_refund():
    domain = without(FAULTS["retail.cancel_refunds_refunds"].planted(), syntax.Example)
    domain = without(domain, syntax.Invariant, keep=["orders_are_paid_exactly"])
    [finding] = check_properties(domain, fail_fast=True).findings
    assert [call.tool for call in finding.calls] == ["modify_pending_order_payment", "cancel_pending_order"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("retail.read_anyones_order", "ownership"),
        ("airline.paid_bags_not_stored", "invariant"),
        ("telecom.device_keeps_service", "invariant"),
        ("telehealth.moved_onto_taken_time", "invariant"),
        ("phone.one_message_too_many", "invariant"),
        ("travel.anyones_reservation", "ownership"),
    ],
)
def test_the_search_finds_a_planted_fault_without_the_examples(name, kind):
    report = check_properties(FAULTS[name].unhinted(), fail_fast=True)
    assert kind in {finding.kind for finding in report.findings}
