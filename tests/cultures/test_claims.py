"""Claims point at results, and the opening advice follows from them."""

import runpy
import sys

import numpy as np
import pandas as pd
import pytest

from fairtone.io.folders import bundled
from fairtone.report.cultures.overview import recommendation
from fairtone.report.cultures.trained_claims import trained_claims
from fairtone.report.cultures.verdicts import NEEDS_TRAINING, NOT_MEASURED
from fairtone.report.probes.scores import ranking
from fairtone.stats.grouping import read_grouping
from fairtone.studies.cultures.claims import claim_list
from fairtone.studies.recognition.catalogue import benchmarks
from fairtone.studies.scores import score_runs
from fake_benchmarks import fake_run, fake_speech_job, speech_rows


def own_verdicts():
    sections = trained_claims([one for one in benchmarks() if not one.is_bundled])
    return {row.claim: (row.verdict, row.on) for rows in sections.values() for row in rows}


def test_a_run_of_the_papers_benchmark_fills_in_the_verdicts():
    fake_speech_job("benchmark-speech", {"mel": 0.5, "leaf": 0.15})
    found = own_verdicts()
    assert found["Mel's error is higher for tonal languages"][0] == "Larger"
    verdict, on = found["LEAF lowers the error in tonal speech"]
    assert (verdict, on.split(" on ")[0]) == ("Larger", "your benchmark-speech")
    assert found["CQT lowers the error in tonal speech"][0] == NOT_MEASURED
    assert found["Mel's F1 is higher for Western music"][1] == "needs a run of benchmark-music"


def test_a_gap_the_other_way_is_negative_and_one_seed_is_said():
    fake_speech_job("benchmark-speech", {"mel": 0.02}, seeds=[0])
    row = trained_claims(benchmarks())["Speech recognition"][0]
    assert row.on.startswith("your benchmark-speech")
    assert float(row.measured.split()[0]) == pytest.approx(-8, abs=4)
    assert row.verdict.endswith(", with one seed")


def test_a_recogniser_that_fails_everyone_tests_no_claim():
    fake_speech_job("benchmark-speech", {"mel": 0.5, "erb": 0.15}, seeds=[0])
    rows = speech_rows()
    fake_run("benchmark-speech", "text", "leaf", 0, rows, [""] * len(rows))
    found = own_verdicts()
    assert found["LEAF lowers the error in tonal speech"][0] == NEEDS_TRAINING
    assert found["LEAF learns to put its filters in 80–500 Hz (%)"][0] == NEEDS_TRAINING
    assert found["ERB lowers the error in tonal speech"][0].endswith(", with one seed")


def test_a_classifier_that_guesses_tests_no_claim():
    rows = pd.DataFrame({"audio": list(map(str, range(80))), "label": list("ab" * 40)})
    rows["tradition"] = np.repeat(["Western", "non-Western"], 40)
    fake_run("benchmark-music", "classes", "mel", 0, rows, rows["label"].tolist())
    fake_run("benchmark-music", "classes", "cqt", 0, rows, ["a"] * 80)
    found = own_verdicts()
    assert found["CQT raises F1 for Western music"][0] == NEEDS_TRAINING
    assert found["Mel's F1 is higher for Western music"][0].endswith(", with one seed")


def test_a_job_that_is_named_like_a_stored_study_fills_in_nothing():
    fake_speech_job("frontends-mandarin")
    assert {verdict for verdict, _ in own_verdicts().values()} == {NOT_MEASURED, "No test of mel"}


def test_every_result_that_a_claim_names_is_stored_or_is_a_recipe():
    stored = benchmarks()
    for source in {source for claim in claim_list().claims for source in claim.results}:
        if source.is_own:
            assert (bundled("assets") / "recipes" / f"{source.study}.toml").exists()
        elif source.study != "cities":
            [study] = source.find(stored)
            assert source.by in (None, *study.groupings)
            assert source.metric in (None, *study.metrics)


@pytest.mark.parametrize(
    ("tones", "segments", "advice"),
    [
        ((0.1, 0.1), (0.5, 0.3), "Use Dual: "),
        ((0.1, 0.1), (0.5, 0.5), "Use CQT where tones"),
        ((0.3, 0.4), (0.3, 0.3), "Stay with mel"),
    ],
)
def test_the_advice_follows_the_errors(tones, segments, advice):
    clips = read_grouping(pd.DataFrame({"voice": ["one"] * 20}), "voice")
    noise = 0.01 * np.tile([-1, 1], 10)

    def scores(cqt, dual):
        errors = {"mel": np.full(20, 0.3), "cqt": cqt + noise, "dual": dual + noise}
        return score_runs({name: {0: values} for name, values in errors.items()}, clips)

    low_voices = {"mel": 0.3, "cqt": 0.8, "dual": 0.7}
    assert recommendation(scores(*tones), scores(*segments), low_voices).startswith(advice)


def test_front_ends_that_tie_for_the_lead_are_all_named():
    clips = read_grouping(pd.DataFrame({"voice": ["one"] * 4}), "voice")
    shares = {"mel": 0.5, "cqt": 0.9, "dual": 0.9001}
    scores = score_runs({name: {0: np.full(4, share)} for name, share in shares.items()}, clips)
    assert ranking(scores).startswith("Dual scores highest (level with CQT), 90.0%")


def test_a_city_of_hard_scenes_is_not_blamed_for_them(monkeypatch):
    folder = bundled("assets").parent / "benchmarks"
    monkeypatch.setattr(sys, "path", [str(folder), *sys.path])
    at_equal_scenes = runpy.run_path(str(folder / "cities.py"))["at_equal_scenes"]
    scenes = ["tram"] * 6 + ["park"] * 2 + ["tram"] * 2 + ["park"] * 6
    rows = pd.DataFrame({"city": np.repeat(["a", "b"], 8), "scene": scenes, "location": range(16)})
    rows["accuracy"] = np.where(rows["scene"] == "tram", 0.4, 0.9) + 0.05 * (rows["city"] == "a")
    found = at_equal_scenes(rows, "city")
    assert found.unadjusted["b"] - found.unadjusted["a"] == pytest.approx(0.2)
    assert found.groups["a"].value - found.groups["b"].value == pytest.approx(0.05)
