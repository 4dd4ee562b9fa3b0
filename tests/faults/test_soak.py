import json
import subprocess
import sys

import pytest

from tests.faults.site import FaultSite
from tests.live import ROOT
from tests.reconstruction.toys import write_turn


@pytest.mark.slow
def test_no_photo_is_lost_or_doubled_while_workers_are_killed(tmp_path):
    site, turn = FaultSite(tmp_path / "disk", TOY_MATCHING_S="0.2"), write_turn(tmp_path / "Kia K9")
    assert site.manage("build_models", turn).returncode == 0
    options = ["--photos", "200", "--kill-every", "12", "--minutes", "8"]
    command_line = [sys.executable, "-m", "benchmarks.soak", turn, *options]

    soak = subprocess.run(command_line, cwd=ROOT, env=site.env, stdout=subprocess.PIPE)

    counts = json.loads(soak.stdout)
    assert (counts["answered"], counts["lost"], counts["doubled"]) == (200, 0, 0), counts
    assert counts["kills"] > 0
    assert soak.returncode == 0
