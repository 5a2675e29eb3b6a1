"""The words, tables and figure say what the numbers say."""

import numpy as np
import pandas as pd
import pytest

from fairtone import gaps
from fairtone.report.audit.findings import finding
from fairtone.report.style import group_colors
from fairtone.report.systems import gap_table, group_table


def audit(female, male, score="f1"):
    gender = ["female"] * len(female) + ["male"] * len(male)
    clips = pd.DataFrame({"gender": gender, score: [*female, *male]})
    return gaps(clips.assign(speaker=clips.index), "gender", score)


@pytest.mark.parametrize(
    ("female", "male", "words"),
    [
        ([0.9, 0.91, 0.89], [0.6, 0.61, 0.59], "lowest for male: 60.0% against 90.0% for female"),
        ([0.9, 0.91, 0.89], [0.6, 0.61, 0.59], "p < 0.001). Chance is unlikely to explain"),
        ([0.9, 0.5, 0.7], [0.8, 0.4, 0.6], "With 3 speakers in male, this gap could be chance"),
        ([0.9, 0.8], [0.2], "With 1 speaker in male, this gap could be chance"),
        ([0.5, 0.5], [0.5, 0.5], "Every group has the same f1, 50.0%"),
        ([0.5], [np.nan], "Only female has scores"),
        ([np.nan], [np.nan], "not available for any clip"),
    ],
)
def test_finding(female, male, words):
    assert words in finding(audit(female, male), "f1")


def test_what_the_speakers_can_show():
    # t(0.975, 4) * 0.2 * sqrt(2 / 3) = 0.453, and an effect of half a deviation needs 64 a group.
    evidence = audit([0.9, 0.5, 0.7], [0.8, 0.4, 0.6]).metrics["f1"].evidence
    assert evidence.detectable_gap == pytest.approx(0.453, abs=0.001)
    assert 63 <= evidence.speakers_needed(0.1) <= 67


def test_tables_show_percentages_and_never_round_a_ratio_over_the_line():
    result = audit([1.0, 1.0], [0.799])
    groups = group_table(result.metrics, "gender", {"clips": "Clips", "speakers": "Speakers"})
    assert groups.iloc[1].tolist() == ["male", "1", "1", "79.9%"]
    row = gap_table(result.metrics).iloc[0]
    assert row[["Lowest ÷ highest", "p", "Men − women"]].tolist() == ["0.79", "n/a", "-20.1 pts"]


def test_figure_draws_each_score_with_its_interval_in_the_groups_colour():
    result = audit([0.9, 0.5, 0.7], [0.8, 0.4, 0.6])
    dots = {trace.name: trace for trace in result.plot().data if trace.name}
    for name, group in result.metrics["f1"].groups.items():
        dot = dots[name]
        ends = dot.x[0] - dot.error_x.arrayminus[0], dot.x[0] + dot.error_x.array[0]
        assert ends == pytest.approx((100 * group.low, 100 * group.high))
        assert dot.marker.color == group_colors([name])[name]


def test_a_tie_has_no_worst_group():
    assert gap_table(audit([0.5], [0.5]).metrics).loc[0, "Worst group"] == "all equal"


@pytest.mark.parametrize("names", [("woman", "man"), ("Women", "Men"), ("F", "M")])
def test_women_and_men_keep_their_colours_under_other_names(names):
    colors, usual = group_colors([*names, "child"]), group_colors(["female", "male"])
    assert [colors[name] for name in names] == [usual["female"], usual["male"]]
    assert colors["child"] not in usual.values()
