"""Comparisons of systems, against SciPy's tests and planted changes."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairtone
from fairtone.errors import InputError
from fairtone.stats.estimates import holm

GENDER = np.repeat(["female", "male"], 8)


def results(**runs):
    """Each system is a list of seeds, and each seed its (female, male) scores."""
    rng = np.random.default_rng(0)
    talent = np.tile(rng.normal(0, 0.03, 8), 2)
    return pd.concat(
        (
            pd.DataFrame(
                {"system": name, "seed": seed, "speaker": range(16), "gender": GENDER}
            ).assign(f1=np.repeat(levels, 8) + talent + rng.normal(0, 0.005, 16))
            for name, seeds in runs.items()
            for seed, levels in enumerate(seeds)
        ),
        ignore_index=True,
    )


def compare(table, **options):
    return fairtone.gaps(table, "gender", "f1", system="system", **options)


def test_changes_are_paired_tests_over_speakers():
    table = results(old=[(0.8, 0.6)], new=[(0.8, 0.604)])
    (pair,) = compare(table).comparisons
    old, new = table["f1"].to_numpy().reshape(2, 2, 8)
    paired = stats.ttest_rel(new[1], old[1])
    assert (pair.worst_group, pair.worst.p_value) == ("male", pytest.approx(paired.pvalue))
    assert (pair.worst.low, pair.worst.high) == pytest.approx(paired.confidence_interval())
    welch = stats.ttest_ind(*(new - old), equal_var=False)
    assert pair.gap.p_value == pytest.approx(welch.pvalue)
    assert (pair.gap.low, pair.gap.high) == pytest.approx(welch.confidence_interval())


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ((0.8, 0.75), ["shrinks from", "male, improves by", "female, shows no clear change"]),
        ((0.65, 0.6), ["shrinks from", "female, gets worse by", "levelling down"]),
        ((0.9, 0.6), ["grows from", "female, improves by"]),
        ((0.6, 0.8), ["could be chance", "male is ahead of female"]),
    ],
)
def test_findings_tell_lifting_from_levelling_down_and_from_a_reversal(new, words):
    text = " ".join(repr(compare(results(old=[(0.8, 0.6)], new=[new]))).split())
    assert [phrase for phrase in words if phrase not in text] == []


def test_with_errors_the_worst_group_improves_by_falling():
    comparison = compare(results(old=[(0.1, 0.3)], new=[(0.1, 0.2)]), lower_is_better=True)
    assert comparison.comparisons[0].worst.value == pytest.approx(-0.1, abs=0.01)
    assert comparison.comparisons[0].effect == "lifts the worst"


def test_one_lucky_seed_is_not_a_better_method():
    table = results(old=[(0.8, 0.6)] * 3, new=[(0.8, 0.6), (0.8, 0.59), (0.8, 0.75)])
    assert compare(table.drop(columns="seed")).comparisons[0].gap.p_value < 0.001
    assert compare(table).comparisons[0].gap.p_value > 0.2


def test_p_values_are_corrected_over_the_pairs():
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])
    table = results(a=[(0.8, 0.6)], b=[(0.8, 0.7)], c=[(0.8, 0.65)])
    alone = compare(table[table["system"] != "c"]).comparisons[0].gap.p_value
    assert compare(table).comparisons[0].gap.p_value / alone in [
        pytest.approx(3),
        pytest.approx(2),
    ]


def test_only_shared_speakers_are_compared():
    table = results(old=[(0.8, 0.6)], new=[(0.8, 0.6)])
    table.loc[15, "f1"] = 0.0
    comparison = compare(table.drop(index=31))
    assert comparison.comparisons[0].speakers == 15
    assert abs(comparison.comparisons[0].worst.value) < 0.01
    assert "unlike_clips" in [caveat.code for caveat in comparison.caveats]


def test_clips_pair_the_rows_when_there_are_no_speakers():
    table = results(old=[(0.8, 0.6)], new=[(0.8, 0.7)])
    unnamed = table.rename(columns={"speaker": "clip"})
    assert compare(unnamed, speaker="clip").comparisons == compare(table).comparisons
    [change], [expected] = compare(unnamed).comparisons, compare(table).comparisons
    assert change.gap.value == pytest.approx(expected.gap.value)
    assert change.gap.p_value is change.overall.p_value is change.worst.low is None


def test_identical_systems_and_single_speakers_claim_nothing():
    old = results(old=[(0.8, 0.6)])
    table = pd.concat([old, old.assign(system="<b>new")])
    assert compare(table).comparisons[0].gap.p_value == 1
    comparison = compare(table[table["speaker"].isin([0, 8])])
    (pair,) = json.loads(json.dumps(comparison.to_dict()["comparisons"], allow_nan=False))
    assert (pair["gap"]["change"], pair["gap"]["low"], pair["gap"]["p_value"]) == (0, None, None)
    assert "<b>new" not in comparison._repr_html_()


def test_an_interval_that_rules_out_no_change_is_not_given():
    table = results(old=[(0.8, 0.6)], new=[(0.8, 0.6)]).query("speaker in (0, 1, 8, 9)")
    gap = compare(table.assign(f1=[1, 1, 0, 0, 1, 0, 1, 1])).comparisons[0].gap
    assert (gap.low, gap.value, gap.high) == (None, -0.5, None)


def test_the_figure_draws_each_systems_groups():
    figure = compare(results(old=[(0.8, 0.6)], new=[(0.8, 0.7)])).plot()
    male = next(trace for trace in figure.data if trace.name == "male")
    assert male.x[1] - male.x[0] == pytest.approx(10, abs=1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.assign(system="old"), "'system' names 1"),
        (lambda t: t.assign(system=["", *t["system"][1:]]), "Row 0: 'system' is empty"),
        (lambda t: t.assign(speaker=range(32)), "No clip has a score from each"),
        (
            lambda t: t.assign(f1=t["f1"].where(t["system"] == "old")),
            "No clip has a score from each",
        ),
    ],
)
def test_bad_input_says_what_to_supply(spoil, message):
    with pytest.raises(InputError, match=message):
        compare(spoil(results(old=[(0.8, 0.6)], new=[(0.8, 0.7)])))


def test_several_systems_are_shown_against_the_baseline_and_each_table_once(tmp_path):
    result = compare(results(a=[(0.8, 0.6)], b=[(0.8, 0.7)], c=[(0.8, 0.65)]))
    assert len(result.to_dict()["comparisons"]) == 3
    result.report(tmp_path / "systems.tex")
    for latex in (tmp_path / "systems.tex").read_text(), result.to_latex():
        tables = [part.partition("bottomrule")[0] for part in latex.split("toprule")[1:]]
        assert len(tables) == len(set(tables)) == 4
        assert [row.split(" & ")[0] for row in tables[0].splitlines()[3:-1]] == ["a", "b", "c"]
        changes = [100 * pair.overall.value for pair in result.comparisons]
        assert [f"& {change:+.1f} pts" in tables[0] for change in changes] == [True, True, False]
