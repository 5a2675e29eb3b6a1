"""Who counts as a person, and what is left unsaid when nobody is named."""

import numpy as np
import pandas as pd
import pytest

import fairtone
from fairtone.errors import InputWarning


def no_true_gap(seed=0):
    random, speakers = np.random.default_rng(seed), np.repeat(np.arange(10), 30)
    scores = 0.7 + random.normal(0, 0.08, 10)[speakers] + random.normal(0, 0.02, 300)
    return pd.DataFrame({"speaker": speakers, "group": speakers % 2, "x": scores})


@pytest.mark.parametrize(
    "name",
    [
        "speaker_id",
        "Speaker ID",
        "speakerID",
        "SINGER",
        "singer-id",
        "client_id",
        "Subject",
        "spk",
    ],
)
def test_the_usual_names_are_recognised(name, tmp_path):
    table, expected = no_true_gap(), fairtone.gaps(no_true_gap(), "group", "x").metrics["x"]
    table = table.rename(columns={"speaker": name})
    table.to_csv(tmp_path / "scores.csv", index=False)
    for given in table, tmp_path / "scores.csv", table.assign(speaker=""):
        gaps = fairtone.gaps(given, "group", "x").metrics["x"]
        assert gaps.groups["0"].speakers == 5
        assert gaps.p_value == pytest.approx(expected.p_value)


def test_with_no_speakers_there_is_a_gap_and_no_test():
    table = no_true_gap()
    with pytest.warns(InputWarning, match="--speaker clip"):
        result = fairtone.gaps(table.drop(columns="speaker"), "group", "x").to_dict()
    gaps = result["metrics"]["x"]
    assert gaps["gap"] == pytest.approx(np.ptp(table.groupby("group")["x"].mean()))
    assert gaps["p_value"] is gaps["gap_low"] is gaps["any_gap_p_value"] is None
    assert gaps["groups"]["0"]["low"] is None and not gaps["established_gaps"]
    assert "no_speakers" in [caveat["code"] for caveat in result["caveats"]]


def test_clips_can_be_declared_to_be_people():
    table = no_true_gap()
    each = fairtone.gaps(table.assign(speaker=table.index), "group", "x").metrics["x"]
    declared = fairtone.gaps(table, "group", "x", speaker="clip").metrics["x"]
    assert (declared.gap_low, declared.p_value) == pytest.approx((each.gap_low, each.p_value))


def test_clips_with_an_empty_speaker_make_no_false_gaps():
    tables = [no_true_gap(seed) for seed in range(60)]
    results = (
        fairtone.gaps(
            table.assign(speaker=table["speaker"].mask(table["speaker"] > 3)), "group", "x"
        )
        for table in tables
    )
    assert sum(result.metrics["x"].p_value < 0.05 for result in results) <= 6


def test_a_gender_that_was_not_given_is_no_group():
    genders = ["female_feminine", "male_masculine", "do_not_wish_to_say"]
    table = pd.DataFrame({"gender": genders, "x": [0.9, 0.8, 0.5], "speaker": list("abc")})
    assert fairtone.gaps(table, "gender", "x").metrics["x"].gap == pytest.approx(0.1)
