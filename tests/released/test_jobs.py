"""Every run that a release stored can be called again."""

from pkgutil import resolve_name

from fairtone.jobs import all_jobs
from fairtone.upgrade import function_name


def test_each_stored_run_has_a_function(frozen):
    records = [run.record for job in all_jobs() for run in job.runs]
    shard = {"experiment": "audit", "function": "fairtone.jobs.shards:_score"}
    assert len(records) >= len(frozen["states"])
    for record in *records, shard:
        assert callable(resolve_name(function_name(record)))
