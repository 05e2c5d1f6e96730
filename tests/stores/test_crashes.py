import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "crashes.py"


@pytest.mark.slow
def test_killed_workers_lose_nothing_and_double_nothing(location):
    run = subprocess.run([sys.executable, SCRIPT, location, "--kills", "30"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    report = json.loads(run.stdout)
    assert report["acknowledged"] > 0 and report["yeses_cut_off"] > 0
