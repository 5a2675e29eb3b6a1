"""The bundled model and the results that ship with it, against real recordings."""

import pytest
from fairtone.auditing.run import run_audit
from fairtone.auditing.stored import bundled_audits

from fairtone.auditing.systems import model_system
from fairtone.corpus.manifest import read_manifest
from fairtone.models.folders import DEFAULT_MODEL


def test_the_stored_result_is_what_the_bundled_model_scores(corpora):
    stored = bundled_audits()[0].audit
    fresh = run_audit(read_manifest(corpora / "marg"), "test", model_system(DEFAULT_MODEL))
    assert stored.title == fresh.title
    # Another CPU may round a borderline note the other way.
    assert list(stored.clips["COnP"]) == pytest.approx(list(fresh.clips["COnP"]), abs=0.04)
    assert stored.clips["COnP"].mean() == pytest.approx(fresh.clips["COnP"].mean(), abs=0.003)
    assert fresh.clips["COnP"].mean() >= 0.76


@pytest.mark.parametrize(
    ("corpus", "metric", "floor"), [("ssvd", "COnP", 0.9), ("mir1k", "RPA", 0.96)]
)
def test_the_bundled_model_keeps_its_valid_scores(corpora, corpus, metric, floor):
    audit = run_audit(read_manifest(corpora / corpus), "valid", model_system(DEFAULT_MODEL))
    assert audit.clips[metric].mean() >= floor
