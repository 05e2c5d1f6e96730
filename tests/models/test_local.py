"""The in-process model where its extra is not wanted, or not there."""

import asyncio
import subprocess
import sys

import pytest

from charter.models.local import LocalModel
from charter.models.protocol import ModelError, Request


def test_nothing_heavy_is_imported_before_the_first_request():
    script = (
        "import sys; from charter.models.local import LocalModel; LocalModel();"
        "print(sorted({'torch', 'transformers', 'llguidance'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "charter.models.local.loading", raising=False)
    with pytest.raises(ModelError, match=r"charter-agents\[local\]"):
        asyncio.run(LocalModel().complete(Request(messages=[{"role": "user", "content": "Hi"}])))
