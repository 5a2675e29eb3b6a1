"""The explanation by pitch, on synthetic singers whose failures have a planted cause."""

import numpy as np
import pandas as pd
import pytest

from fairtone.report.audit.breakdowns import matched_finding
from fairtone.stats.pitch_matching import matched_gap, score_by_pitch


def singers(accuracy, seed, *, centres=(54, 61), speakers=8):
    """Each sings 200 notes over an octave and a half, and has a skill of their own."""
    rng, rows = np.random.default_rng(seed), []
    for group, centre in zip(("low", "high"), centres, strict=True):
        for number in range(speakers):
            pitch = rng.integers(-9, 10, 200) + centre + rng.integers(-1, 2)
            is_hit = rng.random(200) < accuracy(group, pitch) + rng.normal(0, 0.03)
            cells = {"pitch_midi": pitch, "weight": 1 / 200, "hit": is_hit / 200}
            rows.append(pd.DataFrame(cells).assign(group=group, speaker=f"{group}{number}"))
    return pd.concat(rows)


def by_pitch(group, pitch):
    return np.where(pitch < 55, 0.4, 0.9)


def by_group(group, pitch):
    return np.full(len(pitch), 0.7 if group == "low" else 0.9)


def by_both(group, pitch):
    return by_pitch(group, pitch) - 0.2 * (group == "low")


@pytest.mark.parametrize(
    ("accuracy", "verdict"), [(by_pitch, "pitch"), (by_group, "group"), (by_both, "both")]
)
def test_a_planted_cause_is_found(accuracy, verdict):
    found = [matched_gap(singers(accuracy, seed), "low", "high") for seed in range(20)]
    assert sum(one.verdict == verdict for one in found) >= 19
    remaining = np.mean([one.remaining.value for one in found])
    assert remaining == pytest.approx(0 if verdict == "pitch" else 0.2, abs=0.015)
    assert found[0].explained.value + found[0].remaining.value == pytest.approx(found[0].gap)


@pytest.mark.parametrize("layout", [{"centres": (45, 70)}, {"centres": (48, 65)}, {"speakers": 2}])
def test_too_little_in_common_gives_no_answer(layout):
    found = matched_gap(singers(by_pitch, 0, **layout), "low", "high")
    assert (found.verdict, found.explained, found.remaining) == ("no overlap", None, None)
    assert "cannot be told" in matched_finding(found, "singer")
    assert "experiments move the pitch" in matched_finding(found, "singer")


def test_the_curve_shows_where_the_system_fails():
    bands = score_by_pitch(singers(by_pitch, 0)).query("group == 'low'").set_index("pitch_midi")
    assert bands["share"].sum() == pytest.approx(1)
    assert bands.loc[[50.5, 58.5], "score"].tolist() == pytest.approx([0.4, 0.9], abs=0.08)
