"""Point estimates, intervals and p-values, against other libraries and values worked by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame
from scipy import stats

import fairtone
from fairtone.errors import InputError


def measure(by="gender", **columns):
    return fairtone.gaps(pd.DataFrame(columns), by=by, score="f1").metrics["f1"]


@pytest.mark.parametrize("by", [["gender"], ["gender", "age"]])
def test_point_estimates_agree_with_fairlearn(by):
    rng = np.random.default_rng(0)
    clips = pd.DataFrame(
        {
            "gender": rng.choice(["female", "male", "other"], 300),
            "age": rng.choice(["old", "young"], 300),
            "speaker": rng.integers(0, 20, 300),
            "f1": rng.beta(5, 2, 300),
        }
    )
    theirs = MetricFrame(
        metrics=lambda _, scores: np.mean(scores),
        y_true=clips["f1"],
        y_pred=clips["f1"],
        sensitive_features=clips[by],
    )
    ours = fairtone.gaps(clips, by=by, score="f1").metrics["f1"]
    expected = {", ".join(np.atleast_1d(key)): score for key, score in theirs.by_group.items()}
    assert {name: group.score for name, group in ours.groups.items()} == pytest.approx(expected)
    assert (ours.overall, ours.worst_score, ours.gap, ours.ratio) == pytest.approx(
        (theirs.overall, theirs.group_min(), theirs.difference(), theirs.ratio())
    )


def test_json_has_the_documented_shape_with_null_for_what_cannot_be_computed():
    clips = pd.DataFrame(
        {
            "gender": ["female", "female", "female", "male"],
            "singer": ["a", "a", "b", "c"],
            "COnP": [1.0, 0.8, 0.6, 0.4],
            "COnPOff": np.nan,
        }
    )
    result = fairtone.gaps(clips, by="gender", score=["COnP", "COnPOff"], speaker="singer")
    metrics = json.loads(json.dumps(result.to_dict(), allow_nan=False))["metrics"]
    found = metrics["COnP"]
    female, male = found["groups"]["female"], found["groups"]["male"]
    assert male == {"score": 0.4, "low": None, "high": None, "clips": 1, "speakers": 1}
    assert 0 <= female["low"] < female["score"] < female["high"] <= 1
    assert (female["clips"], female["speakers"]) == (3, 2)
    assert (found["worst_group"], found["p_value"]) == ("male", None)
    figures = [found[key] for key in ("overall", "worst_score", "gap", "ratio")]
    assert figures == pytest.approx([0.7, 0.4, 0.4, 0.5])
    given = {key for key, value in metrics["COnPOff"].items() if value not in (None, [], {})}
    assert given == {"groups", "lower_is_better"}


@pytest.mark.parametrize("names", [("female", "male"), ("F", "M"), ("Women", "Men")])
def test_signed_gap_reproduces_the_paper(names):
    # Gu, Zeng and Wang 2023, Table 1: model 1 on ISMIR2014, COnPOff.
    found = measure(gender=np.repeat(names, [11, 13]), f1=np.repeat([0.6122, 0.4528], [11, 13]))
    assert found.signed_gap == pytest.approx(-0.1594)
    assert found.overall == pytest.approx(0.5258, abs=1e-4)


def test_signed_gap_is_positive_when_men_lead_and_needs_both_genders():
    found = measure(gender=["female", "male", "child"], f1=[0.5, 0.7, 0.1])
    assert (found.signed_gap, found.gap) == pytest.approx((0.2, 0.6))
    assert measure(gender=["low", "high"], f1=[0.5, 0.7]).signed_gap is None


def test_interval_of_an_unbounded_score_is_students_over_speakers():
    means = np.array([12.0, 15.0, 11.0, 18.0])
    clips = np.repeat(means, 2) + [-3, 3] * 4
    group = measure(gender="f", speaker=np.repeat(range(4), 2), f1=clips).groups["f"]
    expected = stats.t.interval(0.95, 3, means.mean(), stats.sem(means))
    assert (group.low, group.high) == pytest.approx(expected)


def test_perfect_speakers_get_wilsons_interval():
    group = measure(gender="f", speaker=[1, 2, 3], f1=[1.0] * 3).groups["f"]
    assert (group.low, group.high) == pytest.approx(
        stats.binomtest(3, 3).proportion_ci(method="wilson")
    )


def test_p_value_is_welchs_for_separate_speakers_and_paired_for_shared_ones():
    first, second = [0.9, 0.8, 0.85, 0.7], [0.8, 0.5, 0.7, 0.62]
    table = {"gender": np.repeat(["f", "m"], 4), "f1": first + second}
    welch = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert measure(speaker=range(8), **table).p_value == pytest.approx(welch)
    paired = stats.ttest_rel(first, second).pvalue
    assert measure(speaker=[1, 2, 3, 4] * 2, **table).p_value == pytest.approx(paired)


def test_more_clips_of_the_same_speakers_add_no_certainty():
    table = {"gender": list("fffmmm"), "speaker": range(6), "f1": [0.9, 0.8, 0.7, 0.8, 0.6, 0.5]}
    repeated = {key: np.repeat(values, 50) for key, values in table.items()}
    once, often = measure(**table), measure(**repeated)
    assert often.p_value == pytest.approx(once.p_value)
    assert often.groups["f"].low == pytest.approx(once.groups["f"].low)
    repeated["speaker"] = range(300)
    assert measure(**repeated).p_value < 0.001 < once.p_value


def test_unknown_groups_and_missing_scores_are_kept_apart():
    found = measure(
        gender=["Female", "female ", "female", "male", "", None, "Unknown"],
        f1=[0.8, 0.6, None, 0.5, 0.1, 0.1, 0.1],
    )
    assert list(found.groups) == ["female", "male"]
    assert (found.unknown.clips, found.unscored_clips) == (3, 1)
    assert (found.gap, found.overall) == pytest.approx((0.2, 2.2 / 6))


def test_a_ratio_needs_scores_that_are_not_negative():
    assert measure(gender=["f", "m"], f1=[-2.0, 4.0]).ratio is None
    assert measure(gender=["f", "m"], f1=[0.0, 0.0]).ratio is None


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"gendre": ["f"], "f1": [1]}, "no column 'gender'. Did you mean 'gendre'"),
        ({"gender": ["f", "m"], "f1": [1, "good"]}, "Row 1: f1 'good' is not a finite number"),
        ({"gender": ["f"], "f1": [np.inf]}, "is not a finite number"),
        ({"gender": [""], "f1": [1]}, "No row has a value for 'gender'"),
        ({"gender": [], "f1": []}, "has no rows"),
        ({"gender": range(2001), "f1": 1}, "gives 2,001 groups"),
    ],
)
def test_bad_input_says_what_to_supply(columns, message):
    with pytest.raises(InputError, match=message):
        measure(**columns)
