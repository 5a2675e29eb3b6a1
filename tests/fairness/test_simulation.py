"""The promises of the intervals and the p-value, on a short run of the benchmark's simulation."""

import runpy
from pathlib import Path

import pytest
from scipy.stats import binom

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "intervals.py"))
Design, simulate = BENCHMARK["Design"], BENCHMARK["simulate"]
TRIALS = 300


@pytest.mark.parametrize(
    "design",
    [
        Design((3, 3)),
        Design((6, 6)),
        Design((3,) * 5),
        Design((6,) * 5),
        Design((6, 6), shared_speakers=6),
        Design((3, 20), first_group_spread=2),
    ],
)
def test_alike_groups_raise_few_alarms_and_intervals_cover_the_truth(design):
    rates = simulate(design, gap=0, trials=TRIALS)
    # A true rate of 5% stays under this in 99 runs of 100.
    assert rates.significant <= binom.ppf(0.99, TRIALS, 0.05) / TRIALS
    assert 0.90 <= rates.coverage <= 0.985


@pytest.mark.parametrize("groups", [2, 5])
def test_six_speakers_find_a_gap_of_three_speaker_deviations(groups):
    gap = 3 * BENCHMARK["SPEAKER_SD"]
    assert simulate(Design((6,) * groups), gap, TRIALS).significant >= 0.90
