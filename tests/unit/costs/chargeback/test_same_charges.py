"""Options that an earlier release had give the figures that they gave there, unless those left out tiered bytes."""

import json
import os
import subprocess
import sys

import pytest

from support.catalogs import ROOT
from support.earlier_release import BEFORE_TIERED_CHARGES, package_at

SEEDS = 200


@pytest.mark.long
def test_charges_and_the_digest_of_a_claim_are_those_of_the_earlier_release(tmp_path):
    def figures(package, seeds, *options):
        command = [sys.executable, "-m", "support.seeded_charges", tmp_path / "cases", str(seeds), *options]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [package, ROOT / "tests"]))}
        result = subprocess.run(command, capture_output=True, text=True, env=environment)
        assert result.returncode == 0, result.stderr
        printed = json.loads(result.stdout)
        assert printed["package"].startswith(str(package))
        return printed["figures"]

    earlier = figures(package_at(BEFORE_TIERED_CHARGES, tmp_path / "earlier"), SEEDS)
    assert SEEDS / 2 < sum(each["offline"][0] == 0 for each in earlier) < SEEDS, "some bills are ambiguous"
    assert figures(ROOT / "provider", SEEDS, "--no-tiered-weight") == earlier
    changed = [seed for seed, each in enumerate(figures(ROOT / "provider", 40)) if each != earlier[seed]]
    assert changed
    assert all(seed % 4 == 0 for seed in changed), "only those catalogs have tiered topics"
