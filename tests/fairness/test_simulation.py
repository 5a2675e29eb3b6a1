"""The promises of the intervals and the p-value, on a short run of the benchmark's simulation."""

import runpy
from pathlib import Path

import pytest
from scipy.stats import binom

BENCHMARK, KINDS, SYSTEMS = (
    runpy.run_path(str(Path(__file__).parents[2] / f"experiments/simulations/intervals{part}.py"))
    for part in ("", "_kinds", "_systems")
)
Design, simulate = BENCHMARK["Design"], BENCHMARK["simulate"]
TRIALS, FEW_TRIALS = 300, 120


@pytest.mark.parametrize(
    "design",
    [
        Design((3, 3)),
        Design((6, 6)),
        Design((3,) * 5),
        Design((6,) * 5),
        Design((6, 6), shared_speakers=6),
        Design((3, 20), first_group_spread=2),
        Design((30, 30), clips_follow_score=True),
    ],
)
def test_alike_groups_raise_few_alarms_and_intervals_cover_the_truth(design):
    rates = simulate(design, gap=0, trials=TRIALS)
    # A true rate of 5% stays under this in 99 runs of 100.
    assert rates.significant <= binom.ppf(0.99, TRIALS, 0.05) / TRIALS
    assert 0.90 <= rates.coverage <= 0.985
    assert rates.gap_coverage >= 0.92


def test_a_gap_is_found_when_speakers_with_many_clips_score_differently():
    # The means over speakers are then almost level, and only the means over clips differ.
    design = Design((30, 30), clips_follow_score=True)
    assert simulate(design, gap=-0.085, trials=50).significant >= 0.9


@pytest.mark.parametrize(("groups", "power"), [(2, 0.9), (5, 0.8)])
def test_six_speakers_find_a_gap_of_three_speaker_deviations(groups, power):
    gap = 3 * BENCHMARK["SPEAKER_SD"]
    assert simulate(Design((6,) * groups), gap, TRIALS).significant >= power


@pytest.mark.parametrize("metric", KINDS["KINDS"])
def test_transcripts_and_classes_keep_the_same_promises(metric):
    alike = KINDS["simulate"](metric, (3, 3), gap=0, trials=FEW_TRIALS)
    assert alike.significant <= binom.ppf(0.99, FEW_TRIALS, 0.05) / FEW_TRIALS
    assert alike.coverage >= 0.90
    assert KINDS["simulate"](metric, (10, 10), gap=0.15, trials=20).significant >= 0.9


def test_systems_that_differ_only_by_their_seeds_raise_few_alarms():
    design = SYSTEMS["Design"](speakers=10, seed_sd=0.03)
    alike = SYSTEMS["simulate"](design, rise=0, trials=FEW_TRIALS)
    assert (
        max(alike.gap, alike.worst, alike.best) <= binom.ppf(0.99, FEW_TRIALS, 0.05) / FEW_TRIALS
    )
    assert alike.coverage >= 0.90
    assert SYSTEMS["simulate"](SYSTEMS["Design"](speakers=20), rise=0.1, trials=20).gap >= 0.9
