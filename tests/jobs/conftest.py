import pytest

from fairtone.jobs.job import take_lock
from job_helpers import cancel_all, write_tiny_recipe


@pytest.fixture
def tiny(tmp_path, home):
    """A recipe that trains in a moment. No job outlives the test."""
    yield write_tiny_recipe(tmp_path)
    cancel_all()


@pytest.fixture
def busy_cpu(home):
    """Jobs stay in the queue, and cost nothing, until this is closed."""
    folder = home / "jobs" / ".devices"
    folder.mkdir(parents=True)
    with take_lock(folder / "cpu-0") as lock:
        yield lock
