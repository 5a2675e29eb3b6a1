import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairtone
from fairtone.errors import InputError
from fairtone.report.tradeoffs.findings import groups_finding, headline, narrowing_finding
from fairtone.report.tradeoffs.tables import points_table
from fairtone.stats import systems
from fairtone.studies.tradeoffs.analysis import analyse, find_evaluation
from fairtone.studies.tradeoffs.published import published_points
from fairtone.studies.tradeoffs.sweep import read_sweep
from sweeps import clips, finished_run, point


def tradeoff_of(*runs, **options):
    return analyse(read_sweep(runs), **options).reported


def test_u_and_f_are_the_audits_own():
    table = pd.concat([clips(noise=0.05), clips({"": 0.1}, speakers=1)]).iloc[1:]
    start = tradeoff_of(finished_run([table])).baseline
    audit = fairtone.gaps(table, "gender", "COnP").metrics["COnP"]
    assert start.utility.value == pytest.approx(audit.overall)
    assert start.fairness.value == pytest.approx(audit.signed_gap)
    assert audit.signed_gap < 0
    assert (start.fairness.low, start.fairness.high) == pytest.approx(
        (-audit.gap_high, -audit.gap_low), abs=1e-6
    )


def test_the_intervals_of_f_and_its_change_are_welchs_over_speakers():
    rng = np.random.default_rng(1)
    before, after = (clips(noise=0.03, rng=rng) for _ in range(2))
    tradeoff = tradeoff_of(finished_run([before]), finished_run([after], "ncal2", 1.0))
    result = tradeoff.results["NCAL 2, λ = 1"]
    for estimate, scores in (
        (result.fairness, after["COnP"]),
        (result.fairness_change, after["COnP"] - before["COnP"]),
    ):
        means = scores.groupby([after["gender"], after["speaker"]]).mean()
        welch = stats.ttest_ind(means["male"], means["female"], equal_var=False)
        assert (estimate.low, estimate.high) == pytest.approx(welch.confidence_interval(), 1e-4)


def test_seeds_are_one_point_and_their_spread_widens_its_interval():
    runs = [point(0.8, 0.7 + 0.03 * seed, "ncal2", 1.0, seed) for seed in range(3)]
    result = tradeoff_of(*(point(0.8, 0.7, seed=seed) for seed in range(3)), *runs).results[
        "NCAL 2, λ = 1"
    ]
    assert [f for _, f in result.by_seed.values()] == pytest.approx([-0.1, -0.07, -0.04])
    # Every speaker moves alike, so the seeds are all that varies.
    over_seeds = stats.ttest_1samp([0, 0.03, 0.06], 0).confidence_interval()
    assert (result.fairness_change.low, result.fairness_change.high) == pytest.approx(over_seeds)


def test_runs_are_compared_with_the_unmitigated_run_of_their_own_seed():
    luck, gains = [0.0, 0.06, -0.03], [0.02, 0.021, 0.025]
    runs = [point(0.8, 0.7 + luck[seed], seed=seed) for seed in range(3)]
    runs += [point(0.8, 0.7 + luck[s] + gains[s], "ncal2", 1.0, s) for s in range(3)]
    tradeoff = tradeoff_of(*runs)
    result = tradeoff.results["NCAL 2, λ = 1"]
    paired = stats.ttest_1samp(gains, 0).confidence_interval()
    assert (result.fairness_change.low, result.fairness_change.high) == pytest.approx(paired)
    assert [f for _, f in result.changes_by_seed.values()] == pytest.approx(gains)
    assert headline(tradeoff).endswith("and 1 of 1 other setting clearly raised them.")
    # A lucky single run is not set against means.
    with_lucky = tradeoff_of(*runs, point(0.8, 0.7 + luck[1], "ncal1", 1.0, 1))
    assert [p.name for p in with_lucky.pareto_front()] == [result.point.name]
    assert with_lucky.left_out_seeds == (0, 2)


def test_the_headline_says_when_nothing_helps_and_when_a_gap_may_be_chance():
    assert headline(tradeoff_of(point(0.8, 0.7), point(0.7, 0.7, "ncal2", 1.0))) == (
        "Scores are 10.0 points lower for male than for female, and no other setting clearly "
        "raised them."
    )
    doubt = "lower for female than for male, which could be chance."
    assert headline(tradeoff_of(point(0.79, 0.8))).endswith(doubt)


@pytest.mark.parametrize("scores", [{"a": 0.6, "b": 0.8}, {"a": 0.7, "b": 0.8, "male": 0.6}])
def test_for_other_groups_f_is_the_worst_minus_the_best(scores):
    before, after = clips(scores), clips(dict.fromkeys(scores, 0.7) | {"b": 0.75}, noise=0.01)
    tradeoff = tradeoff_of(finished_run([before]), finished_run([after], "group_dro", 1.0))
    start = tradeoff.baseline.fairness
    assert start.low < start.value == pytest.approx(-0.2)
    assert start.value < start.high < 0
    result = tradeoff.results["Group DRO, λ = 1"]
    change = result.fairness_change
    assert change.value == pytest.approx(result.fairness.value - start.value)
    assert 0 < change.low < change.value < change.high


def test_a_group_of_one_speaker_stays_in_the_gap_whose_change_then_has_no_interval():
    def run(lone, *method):
        return finished_run([clips({"a": 0.7, "b": 0.8}), clips({"c": lone}, speakers=1)], *method)

    result = tradeoff_of(run(0.5), run(0.6, "ncal2", 1.0)).results["NCAL 2, λ = 1"]
    assert (result.fairness.value, result.fairness_change.value) == pytest.approx((-0.2, 0.1))
    assert result.group_changes["c"].value == pytest.approx(0.1)
    assert (result.fairness_change.low, result.effect) == (None, systems.LIFTS)


def test_without_speakers_each_clip_is_paired_with_itself():
    rng = np.random.default_rng(1)
    before, after = (clips(noise=0.03, rng=rng).drop(columns="speaker") for _ in range(2))
    tradeoff = tradeoff_of(finished_run([before]), finished_run([after], "ncal2", 1.0))
    change = tradeoff.results["NCAL 2, λ = 1"].utility_change
    paired = stats.ttest_rel(after["COnP"], before["COnP"]).confidence_interval()
    assert (change.low, change.high) == pytest.approx(paired, 1e-4)


@pytest.mark.parametrize(
    ("female", "male", "kind"),
    [
        (0.75, 0.71, systems.LEVELS_DOWN),
        (0.70, 0.65, systems.LEVELS_DOWN),
        (0.79, 0.75, systems.LIFTS),
        (0.82, 0.70, systems.WIDENS),
        (0.70, 0.85, systems.WIDENS),
        (0.70, 0.60, systems.UNCHANGED),
    ],
)
def test_levelling_down_is_told_from_lifting(female, male, kind):
    tradeoff = tradeoff_of(point(0.8, 0.7), point(female, male, "ncal2", 1.0))
    result = tradeoff.results["NCAL 2, λ = 1"]
    assert result.effect == kind
    is_named = groups_finding(result).startswith("Levelling down")
    assert is_named == (kind == systems.LEVELS_DOWN)


def test_a_change_in_the_gap_that_could_be_chance_says_so():
    rng = np.random.default_rng(0)
    runs = [point(0.9, 0.6, noise=0.02, rng=rng, speakers=8)]
    for strength, male in (1.0, 0.62), (2.0, 0.85), (3.0, 0.3):
        runs.append(point(0.9, male, "ncal2", strength, noise=0.03, rng=rng, speakers=8))
    analysis = analyse(read_sweep(runs))
    slight = analysis.reported.results["NCAL 2, λ = 1"].fairness_change
    assert slight.low < 0 < slight.value
    effects = ["", "lifts the worst (could be chance)", "lifts the worst", "widens"]
    assert list(points_table(analysis)["Gap"]) == effects
    finding = narrowing_finding(analysis.reported)
    assert "2 of the 3 other settings. The narrowing could be chance at 1 of the 2." in finding


def test_the_front_holds_the_points_that_nothing_beats_and_overshooting_earns_nothing():
    scores = {1: (0.77, 0.71), 2: (0.76, 0.68), 3: (0.70, 0.71), 4: (0.60, 0.70)}
    runs = [point(*pair, "ncal2", strength) for strength, pair in scores.items()]
    assert [p.strength for p in tradeoff_of(point(0.8, 0.7), *runs).pareto_front()] == [3, 1, None]


def test_a_curve_is_named_by_what_sets_it_apart_and_by_nothing_else():
    def run(method, strength=None, encoder="compact", rate=None, **more):
        network = {"encoder": encoder, "dropout": len(encoder) / 10}
        found = point(0.8, 0.7, method, strength, network=network, settings=rate, **more)
        found.update(varied={"network.encoder": encoder})
        return found

    runs = [
        run("ncal2", 2.0, rate={"adversary_rate": 0.01}),
        run("ncal2", 0.5, rate={"adversary_rate": 0.01}),
        run("ncal2", 0.5, rate={"adversary_rate": 0.1}),
        run("group_dro", 1.0),
        run("erm"),
        run("erm", seed=1, compute={"threads": 2}, corpora=[{"splits": ["test"]}]),
        run("erm", encoder="ssl"),
    ]
    assert [(p.name, p.seeds) for p in read_sweep(runs).points] == [
        ("ERM (compact)", (0, 1)),
        ("ERM (ssl)", (0,)),
        ("NCAL 2 (compact, adversary rate 0.01), λ = 0.5", (0,)),
        ("NCAL 2 (compact, adversary rate 0.01), λ = 2", (0,)),
        ("NCAL 2 (compact, adversary rate 0.1), λ = 0.5", (0,)),
        ("Group DRO (compact), λ = 1", (0,)),
    ]
    assert tradeoff_of(*runs, baseline="ERM (ssl)").baseline.point.name == "ERM (ssl)"


def test_points_are_compared_on_the_clips_that_all_of_them_scored():
    whole = clips()
    tradeoff = tradeoff_of(
        finished_run([whole]),
        finished_run([whole.iloc[2:]], "ncal1", 1.0),
        finished_run([clips(split="valid")], "ncal2", 1.0),
    )
    assert list(tradeoff.results) == ["ERM", "NCAL 1, λ = 1"]
    assert tradeoff.results["NCAL 1, λ = 1"].fairness_change.value == 0
    assert tradeoff.speaker_counts == {"female": 3, "male": 4}


def test_pooled_corpora_do_not_merge_speakers_of_one_name():
    sweep = read_sweep([finished_run([clips(corpus="a"), clips(corpus="b")])])
    pooled = find_evaluation(sweep.evaluations("test", ["gender"]), "a+b")
    assert analyse(sweep, report_on=pooled).reported.speaker_counts == {"female": 8, "male": 8}


def test_a_sweep_with_no_unmitigated_run_or_no_groups_is_refused():
    with pytest.raises(InputError, match="No unmitigated run has finished"):
        tradeoff_of(point(0.8, 0.7, "ncal2", 1.0))
    with pytest.raises(InputError, match="has scores for two groups"):
        tradeoff_of(finished_run([clips({"female": 0.8})]))


def test_the_published_points_agree_with_the_papers_text():
    rows = published_points().table.query("test == 'M4Singer' and table == 3").set_index("method")
    columns = ["COnPOff U", "COnP U", "COnPOff F", "COnP F"]
    before, after = rows.loc["ERM", columns].to_numpy(), rows.loc["NCAL 2", columns].to_numpy()
    assert (before - after)[:2] == pytest.approx([1.18, 1.28])
    assert all(after[2:] / before[2:] < 0.5)
