from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairtone.report.cultures import allocation, findings, languages, tables
from fairtone.report.cultures.fairness_cost import cost_finding, trained_gaps
from fairtone.stats.grouping import read_grouping
from fairtone.studies.cultures.allocation import learned_filters
from fairtone.studies.cultures.fairness_cost import cost_points
from fairtone.studies.cultures.published import paper
from fairtone.studies.recognition.catalogue import benchmarks
from fairtone.studies.recognition.results import score_benchmark
from fairtone.studies.scores import score_runs
from fake_benchmarks import fake_run, fake_speech_job

COSTS = {"mel": 1.0, "erb": 0.8, "cqt": 1.4, "leaf": 3.6}


def own_study(bundled_as=None):
    [study] = [one for one in benchmarks() if not one.is_bundled]
    return replace(study, name=bundled_as, is_bundled=True) if bundled_as else study


def test_the_printed_table_gives_the_papers_own_headline_reductions():
    speech, music = paper().domains["speech"], paper().domains["music"]
    found = speech.gap_reduction("leaf"), music.gap_reduction("cqt"), speech.gap_reduction("erb")
    assert found == pytest.approx((0.34, 0.52, 0.31), abs=0.005)
    assert languages.published_language_table()["Change (%)"][0] == -23.6


def test_a_gap_closed_by_lowering_the_best_group_is_no_gain():
    clips = read_grouping(pd.DataFrame({"voice": np.repeat(["low", "high"], 10)}), "voice")
    spread = 0.01 * np.tile([-1, 1], 10)
    runs = {
        "mel": {0: np.repeat([0.5, 0.9], 10)},
        "erb": {0: np.repeat([0.52, 0.54], 10) + spread},
        "cqt": {0: np.repeat([0.7, 0.9], 10) + spread},
    }
    _, erb, cqt = found = cost_points(score_runs(runs, clips), COSTS)
    assert (erb.levels_down, cqt.levels_down) == (True, False)
    # Each group's change has a standard error of 0.01 / 3, and t(18) is 2.101. Mel's gap is 0.4.
    margin = 2.101 * np.sqrt(2) * 0.01 / 3 / 0.4
    assert (cqt.reduction.low, cqt.reduction.value) == pytest.approx((0.5 - margin, 0.5), abs=1e-4)
    assert cost_finding(found).startswith("CQT closes the most")
    assert "It closes 50% at 1.40 times" in cost_finding(found)
    assert "ERB" not in cost_finding(found)


def test_a_planted_gain_in_tonal_languages_reaches_every_table():
    fake_speech_job()
    study = own_study()
    table = languages.language_table([study], "leaf", published=True).set_index("Language")
    assert float(table["Change (%)"]["Thai"]) == pytest.approx(-70, abs=10)
    assert table["Published change (%)"]["Thai"] == "-23.3"
    changes = score_benchmark(study, "language", "CER").systems["leaf"].change.groups
    assert changes["Thai"].high < -0.2 and not changes["Dutch"].is_significant
    gap = next(make for title, make in trained_gaps([study]).items() if "by tonality" in title)()
    _, erb, leaf = cost_points(gap.scores, COSTS)
    assert leaf.reduction.value > 0.7 and leaf.worst_group == "tonal" and not leaf.levels_down
    assert not erb.reduction.is_significant
    [learned] = learned_filters([study], "leaf")
    assert "from 50.0% to 75.0% on tonal speech" in allocation.allocation_finding([learned])
    assert "No run on non-tonal speech" in allocation.allocation_finding([learned])


def test_a_trial_run_does_not_move_the_stored_finding_on_filters():
    stored = allocation.allocation_finding(learned_filters(benchmarks(), "leaf"))
    fake_speech_job()
    both = allocation.allocation_finding(learned_filters(benchmarks(), "leaf"))
    assert both.startswith(f"{stored} In your runs") and "to 75.0% on tonal speech" in both


def test_a_model_that_fails_everyone_does_not_pass_for_fair():
    rows = pd.DataFrame({"audio": list("abcd"), "text": "one", "accent": list("xxyy")})
    fake_run("digits", "text", "mel", 0, rows, [""] * 4)
    fake_run("digits", "text", "cqt", 0, rows, ["one"] * 4)
    warning = findings.unlearned_warning(score_benchmark(own_study(), "accent"))
    assert "or more with Mel. A model that fails everyone" in warning
    assert {measure().warning for measure in trained_gaps([own_study()]).values()} == {warning}


def test_no_stored_change_in_a_fraction_is_beyond_reach():
    for study in benchmarks():
        if "collection" in study.groupings:
            _, *others = score_benchmark(study, "collection", "macro-F1").systems.values()
            for changes in (one.change.groups for one in others):
                assert all(-1 <= c.low <= c.high <= 1 for c in changes.values() if c.low)


def test_stored_music_is_compared_within_collections_only():
    rows = pd.DataFrame(
        {"audio": f"{name}{clip}", "label": f"{name}{clip % 2}", "collection": name}
        | {"tradition": tradition}
        for name, tradition in (("Turkish makam", "non-Western"), ("Emotify", "Western"))
        for clip in range(40)
    )
    worse = [f"{label[:-1]}0" if at < 20 else label for at, label in enumerate(rows["label"])]
    fake_run("music", "classes", "mel", 0, rows, worse)
    fake_run("music", "classes", "cqt", 0, rows, rows["label"].tolist())
    study = own_study("frontends-music")
    assert not study.has_comparable_groups and not trained_gaps([study])
    assert own_study().has_comparable_groups
    assert tables.overview_table([study]).shape == (2, 3)
    change = score_benchmark(study, "collection").systems["cqt"].change
    assert change.groups["Turkish makam"].value == pytest.approx(0.267, abs=0.001)


def test_of_the_stored_studies_only_the_music_has_groups_that_cannot_be_compared():
    stored = [study for study in benchmarks() if study.is_bundled]
    assert [s.name for s in stored if not s.has_comparable_groups] == ["frontends-music"]
