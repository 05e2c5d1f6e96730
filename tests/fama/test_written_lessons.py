"""Lessons that are written by hand are checked against the spec."""

import pytest

from charter.cli import main


@pytest.mark.parametrize(("input", "is_warned_of"), [("order_id", False), ("order", True)])
def test_an_example_must_fit_its_tool(tmp_path, capsys, input, is_warned_of):
    (policy := tmp_path / "shop.yaml").write_text(f"""
domain: bookshop
mitigation:
  examples:
    - customer: Scrap B-1001.
      tool: cancel_order
      arguments: {{{input}: B-1001, reason: changed mind}}
""")
    with pytest.raises(SystemExit):
        main(["check", str(policy)])
    assert ("teaches a call that is invalid" in "".join(capsys.readouterr())) == is_warned_of
