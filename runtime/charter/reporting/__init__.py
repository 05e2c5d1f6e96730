"""Runs, served conversations and specs as one HTML file that needs nothing else."""

from charter.reporting.groups import Group, read_groups
from charter.reporting.page import is_report
from charter.reporting.runs import runs_page
from charter.reporting.served import served_page
from charter.reporting.signoff import spec_page
from charter.reporting.traffic import Traffic

__all__ = ["Group", "Traffic", "is_report", "read_groups", "runs_page", "served_page", "spec_page"]
