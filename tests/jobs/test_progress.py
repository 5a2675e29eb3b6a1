import pytest

from fairtone.jobs.status import RunStatus


@pytest.mark.parametrize(
    ("progress", "share"), [({}, 0), ({"step": 0, "steps": 0}, 0), ({"step": 3, "steps": 4}, 0.75)]
)
def test_a_run_that_only_scores_its_first_model_has_a_progress_too(progress, share):
    assert RunStatus("run", "running", "folder", progress=progress).share_done == share
