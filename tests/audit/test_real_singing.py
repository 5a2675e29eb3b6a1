"""The bundled model and the results that ship with it, against real recordings."""

import pytest

import fairtone
from fairtone.auditing.store import bundled_results
from fairtone.models.folders import DEFAULT_MODEL


def test_the_stored_result_is_what_the_bundled_model_scores(corpora):
    fresh = fairtone.audit(DEFAULT_MODEL, corpora / "marg")
    (stored,) = (one for one in bundled_results() if one.title == fresh.title)
    # Another CPU may round a borderline note the other way.
    assert list(stored.clips["COnP"]) == pytest.approx(list(fresh.clips["COnP"]), abs=0.04)
    assert stored.clips["COnP"].mean() == pytest.approx(fresh.clips["COnP"].mean(), abs=0.003)
    assert fresh.clips["COnP"].mean() >= 0.76


@pytest.mark.parametrize(
    ("corpus", "metric", "floor"), [("ssvd", "COnP", 0.9), ("mir1k", "RPA", 0.96)]
)
def test_the_bundled_model_keeps_its_valid_scores(corpora, corpus, metric, floor):
    audit = fairtone.audit(DEFAULT_MODEL, corpora / corpus, by="split", split="valid")
    assert audit.clips[metric].mean() >= floor
