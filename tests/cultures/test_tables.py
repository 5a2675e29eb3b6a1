from dataclasses import replace

import pandas as pd
import pytest

from fairtone.studies.cultures import allocation, languages, trained, trained_claims
from fairtone.studies.cultures.claims import NOT_MEASURED, verdict
from fairtone.studies.cultures.fairness_cost import WithinGap, cost_finding, points, trained_gaps
from fairtone.studies.cultures.published import paper
from fairtone.studies.probes.estimates import FrontendScores
from fairtone.studies.recognition.benchmarks import benchmarks
from fairtone.studies.tradeoffs.contrasts import Estimate
from fake_benchmarks import fake_run, fake_speech_job

COSTS = {"mel": 1.0, "erb": 0.8, "cqt": 1.4, "leaf": 3.6}


def own_study(bundled_as=None):
    [study] = [one for one in benchmarks() if not one.is_bundled]
    return replace(study, name=bundled_as, is_bundled=True) if bundled_as else study


def test_the_printed_table_gives_the_papers_own_headline_reductions():
    speech, music = paper().domains["speech"], paper().domains["music"]
    found = speech.gap_reduction("leaf"), music.gap_reduction("cqt"), speech.gap_reduction("erb")
    assert found == pytest.approx((0.34, 0.52, 0.31), abs=0.005)
    assert paper().language_table["Change (%)"][0] == -23.6


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ((5, 3, 7), "Agrees"),
        ((2, 1, 3), "Smaller"),
        ((8, 7, 9), "Larger"),
        ((-2, -3, -1), "Opposite"),
        ((1, -1, 3), "No effect shown"),
        ((3, -1, 7), "Cannot tell"),
        ((3,), "No interval"),
    ],
)
def test_verdicts(found, expected):
    assert verdict(5, Estimate(*found)) == verdict(-5, -Estimate(*found)) == expected


def test_a_gap_closed_by_lowering_the_best_group_is_no_gain():
    def scores(low, high, change=None):
        groups = {"low": Estimate(low), "high": Estimate(high)}
        return FrontendScores(Estimate((low + high) / 2), groups, high - low, None, change)

    found = {
        "mel": scores(0.5, 0.9),
        "erb": scores(0.48, 0.5, Estimate(-0.38, -0.42, -0.34)),
        "cqt": scores(0.7, 0.9, Estimate(-0.2, -0.3, -0.1)),
    }
    _, erb, cqt = placed = points(WithinGap(found, "ABX", "", ()), COSTS)
    assert (erb.levels_down, cqt.levels_down) == (True, False)
    assert (cqt.reduction.low, cqt.reduction.value) == pytest.approx((0.25, 0.5))
    assert "CQT closes the most, 50% at 1.40" in cost_finding(placed)
    assert "ERB" not in cost_finding(placed)


def test_a_planted_gain_in_tonal_languages_reaches_every_table():
    fake_speech_job()
    study = own_study()
    table = languages.language_table([study], "leaf", published=True).set_index("Language")
    assert float(table["Change (%)"]["Thai"]) == pytest.approx(-70, abs=10)
    assert table["Published change (%)"]["Thai"] == "-23.3"
    changes = trained.group_changes(study, "language", "CER")
    assert changes["leaf"]["Thai"].high < -0.2 and not changes["leaf"]["Dutch"].excludes_zero
    gap = next(make for title, make in trained_gaps([study]).items() if "by tonality" in title)()
    _, erb, leaf = points(gap, COSTS)
    assert leaf.reduction.value > 0.7 and leaf.worst_group == "tonal" and not leaf.levels_down
    assert not erb.reduction.excludes_zero
    [learned] = allocation.learned_filters([study], "leaf")
    assert "from 50.0% to 75.0% on tonal speech" in allocation.allocation_finding([learned])
    assert "No run on non-tonal speech" in allocation.allocation_finding([learned])


def test_a_trial_run_does_not_move_the_stored_finding_on_filters():
    stored = allocation.allocation_finding(allocation.learned_filters(benchmarks(), "leaf"))
    fake_speech_job()
    both = allocation.allocation_finding(allocation.learned_filters(benchmarks(), "leaf"))
    assert both.startswith(f"{stored} In your runs") and "to 75.0% on tonal speech" in both


def test_a_model_that_fails_everyone_does_not_pass_for_fair():
    rows = pd.DataFrame({"audio": list("abcd"), "text": "one", "accent": list("xxyy")})
    fake_run("digits", "text", "mel", 0, rows, [""] * 4)
    fake_run("digits", "text", "cqt", 0, rows, ["one"] * 4)
    warning = trained.unlearned_warning(trained.standings_of(own_study(), "accent"))
    assert "or more with Mel. A model that fails everyone" in warning


def test_claims_are_filled_by_stored_studies_alone():
    fake_speech_job()
    for claims in trained_claims.speech_claims, trained_claims.allocation_claims:
        mine = replace(own_study(), name="frontends-mandarin")
        assert {claim.verdict for claim in claims([mine])} == {NOT_MEASURED}
    rows = trained_claims.speech_claims([own_study("frontends-mandarin")])
    measured = {row.claim: row.verdict for row in rows if row.measured}
    assert measured["LEAF lowers the error in tonal speech"] == "Larger"
    assert not any("CQT" in claim or "higher for tonal" in claim for claim in measured)


def test_no_stored_change_in_a_fraction_is_beyond_reach():
    for study in benchmarks():
        if "collection" in study.groupings:
            for changes in trained.group_changes(study, "collection", "macro-F1").values():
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
    assert trained.groupings_of(study) == ["collection"] and not trained_gaps([study])
    assert "tradition" in trained.groupings_of(own_study())
    assert trained.overview_table([study]).shape == (2, 3)
    claims = {row.claim: row for row in trained_claims.music_and_scene_claims([study])}
    assert claims["CQT raises F1 for non-Western music"].measured.startswith("+26.7")
    assert claims["CQT raises F1 for non-Western music"].verdict == "One seed"
    assert claims["Mel's F1 is higher for Western music"].verdict == NOT_MEASURED
