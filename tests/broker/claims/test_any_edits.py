"""After any sequence of edits, renames and moves, the cluster equals the catalog."""

import pytest

from support.trial import Trial


@pytest.mark.parametrize(
    ("seed", "steps", "edits_a_step"), [(1, 4, 12), pytest.param(2, 100, 10, marks=pytest.mark.long)]
)
def test_the_cluster_follows_the_catalog(kafka, new_project, capsys, seed, steps, edits_a_step):
    trial = Trial(kafka, new_project(kafka), seed)
    trial.project.up()
    trial.verify()

    for step in range(steps):
        trial.edit(edits_a_step)
        trial.project.up(*["--refresh"] * (step % 4 == 3))
        trial.verify()

    trial.verify_logins()
    assert trial.project.preview("--refresh").changes == []
    with capsys.disabled():
        print(f"\n{trial.world.edits.total()} edits of {len(+trial.world.edits)} kinds, in {steps} runs")
