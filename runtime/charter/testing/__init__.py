"""Property tests for any spec, derived from the spec alone."""

from charter.testing.coverage import SpecCoverage
from charter.testing.differences import SpecDifference, SpecReview, compare, review
from charter.testing.report import PropertyFinding, PropertyReport
from charter.testing.runner import assert_spec_holds, check_properties

Report = PropertyReport
"""The name under which the first release documented it."""

__all__ = [
    "PropertyFinding",
    "PropertyReport",
    "Report",
    "SpecCoverage",
    "SpecDifference",
    "SpecReview",
    "assert_spec_holds",
    "check_properties",
    "compare",
    "review",
]
