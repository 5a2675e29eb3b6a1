"""The study of front-ends and singers, on runs with planted effects."""

import itertools

import numpy as np
import pandas as pd
import pytest
import tomli_w

from fairtone.io.runs import create_run
from fairtone.report.frontends import singer_findings as findings
from fairtone.studies.frontends.singers import read_singer_studies

# The score gained for each semitone. Men sing an octave under women, and differ in nothing else.
SLOPES = {"mel": 0.01, "erb": 0.01, "cqt": 0.002}
MOVES = [(shift, "no") for shift in (-12, -6, 0, 6, 12)] + [(-12, "yes")]


@pytest.fixture
def singers():
    rng, runs = np.random.default_rng(0), []
    for seed, (frontend, slope) in itertools.product(range(3), SLOPES.items()):
        rows = []
        for person, (shift, round_trip) in itertools.product(range(8), MOVES):
            is_man = person % 2
            pitch = -12 * is_man + shift * (round_trip == "no")
            score = 0.6 + 0.01 * (person // 2) + slope * pitch + rng.normal(0, 0.002)
            gender = "male" if is_man else "female"
            rows.append((f"clip {person}", f"s{person}", gender, shift, round_trip, score))
        columns = ["audio", "speaker", "gender", "semitones", "round_trip", "score"]
        table = pd.DataFrame(rows, columns=columns).assign(corpus="planted", split="test")
        recipe = {"name": "r", "task": "notes", "seed": seed, "network": {"frontend": frontend}}
        runs.append(run := create_run(f"{frontend}-{seed}", tomli_w.dumps(recipe)))
        run.write_table("shifts", table.drop(columns=["speaker", "gender"]))
        plain = table[table["semitones"] == 0].drop(columns=["semitones", "round_trip"])
        run.write_table("results", plain.rename(columns={"score": "COnP"}))
    return read_singer_studies(runs[::-1])[0]


def test_planted_effects_are_measured(singers):
    def signed_gaps(scores):
        return {name: one.signed_gap_estimate for name, one in scores.gaps.items()}

    for figures, points in (
        (singers.changes(-12), (-12, -2.4)),
        (singers.changes(-12, round_trip=True), (0, 0)),
        (signed_gaps(singers.scores), (-12, -2.4)),
        (signed_gaps(singers.scores_at_like_pitch), (0, 0)),
    ):
        found = [100 * figures[name].value for name in ("mel", "cqt")]
        assert found == pytest.approx(points, abs=0.3)
    assert singers.scores.by_candidate["cqt"].signed_gap.value == pytest.approx(0.096, abs=0.003)
    gap, by_seed = signed_gaps(singers.scores)["mel"], singers.gaps_by_seed["mel"]
    assert gap.low < by_seed.min() < by_seed.max() < gap.high


def test_findings_name_only_the_front_end_that_differs(singers):
    assert singers.scores_an_octave_down.overall_changes["cqt"].value == pytest.approx(0.144, 0.03)
    assert findings.pitch_finding(singers).endswith("is better with CQT.")
    assert findings.gap_finding(singers).endswith("in men's favour with CQT.")
    assert list(findings.gap_table(singers)["Front-end"]) == ["Mel", "ERB", "CQT"]
