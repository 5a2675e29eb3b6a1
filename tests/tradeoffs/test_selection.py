import json

import numpy as np
import pytest

from fairtone.report.tradeoffs.findings import choice_findings
from fairtone.report.tradeoffs.parts import tradeoff_caveats
from fairtone.studies.tradeoffs import analyse
from fairtone.studies.tradeoffs.selection import _bootstrap_weights, select_model
from fairtone.studies.tradeoffs.sweep import read_sweep
from sweeps import SCORES, clips, finished_run, point


def choose(runs, tolerance_points=2, lift=None):
    analysis = analyse(read_sweep(runs), lift=lift)
    choice = analysis.valid and select_model(analysis.valid, tolerance_points)
    texts = [caveat.text for caveat in tradeoff_caveats(analysis, choice)]
    return choice, " ".join([*choice_findings(analysis, choice), *texts])


def strength(choice):
    return choice.valid.points[choice.point].strength


@pytest.fixture
def ladder():
    """U falls by 1, 2, 4 and 8 points while F rises from -10 to -8, -6, -2 and +4."""
    scores = {1: (0.78, 0.70), 2: (0.76, 0.70), 3: (0.72, 0.70), 4: (0.65, 0.69)}
    # The test data would pick the first step at any tolerance.
    return [point(0.8, 0.7)] + [
        point(*pair, "ncal2", step, test=(0.9, 0.9) if step == 1 else (0.5, 0.1))
        for step, pair in scores.items()
    ]


def test_the_rule_picks_the_fairest_within_the_tolerance_on_valid_data_alone(ladder):
    picks = {delta: strength(choose(ladder, delta)[0]) for delta in (0, 2, 2.5, 5, 10)}
    assert picks == {0: None, 2: 1, 2.5: 2, 5: 3, 10: 4}
    choice, words = choose(ladder, 5)
    assert choice.is_clear
    assert "Keep NCAL 2, λ = 3." in words
    assert "COnP on the valid split of made-up" in words
    with pytest.raises(ValueError, match="valid split alone"):
        select_model(analyse(read_sweep(ladder)).reported, 2)


def test_overshooting_earns_nothing():
    runs = [point(0.8, 0.7), point(0.6, 0.88, "ncal2", 1), point(0.74, 0.75, "ncal2", 2)]
    assert strength(choose(runs)[0]) == 2


def test_where_women_are_served_worse_the_rule_is_mirrored_unless_told_otherwise():
    runs = [point(0.7, 0.8), point(0.73, 0.76, "ncal2", 1), point(0.6, 0.88, "ncal2", 2)]
    choice, words = choose(runs)
    assert strength(choice) == 1
    assert "mirrored here for female" in words
    choice, words = choose(runs, lift="male")
    assert choice.point == "ERM"
    assert "mirrored" not in words


def test_real_pitch_tracks_are_preferred_to_model_labelled_notes():
    def run(notes, pitch, *method):
        valid = clips(SCORES | {"male": notes}, "valid").assign(notes_by="model-labelled by m")
        return finished_run(
            [valid.assign(RPA=clips(SCORES | {"male": pitch})["COnP"]), clips()], *method
        )

    choice, words = choose([run(0.7, 0.7), run(0.8, 0.7, "ncal2", 1), run(0.7, 0.8, "ncal2", 2)])
    assert strength(choice) == 2
    assert "RPA on the valid split" in words
    _, words = choose([finished_run([clips(split="valid").assign(notes_by="model-labelled")])])
    assert "The choice rests on model-labelled notes" in words


def test_points_that_differ_by_luck_alone_cannot_be_chosen_among():
    rng = np.random.default_rng(0)
    runs = [point(0.8, 0.7, "ncal2", step, noise=0.02, rng=rng) for step in range(1, 9)]
    choice, words = choose([point(0.8, 0.7), *runs])
    assert sum(choice.win_shares.values()) == pytest.approx(1)
    assert choice.win_share < 0.8
    assert not choice.is_clear and "Keep" not in words


@pytest.mark.parametrize(
    ("speakers", "doubt"), [(1, "a group has one speaker"), (2, "wins is coarse")]
)
def test_few_speakers_are_told(speakers, doubt):
    runs = [point(0.8, 0.7, speakers=speakers), point(0.8, 0.8, "ncal2", 1, speakers=speakers)]
    choice, words = choose(runs)
    assert (strength(choice), choice.is_clear) == (1, speakers > 1)
    assert doubt in words


def test_nothing_is_chosen_without_a_valid_split():
    choice, words = choose([finished_run([clips()]), finished_run([clips()], "ncal2", 1)])
    assert choice is None
    assert words.startswith("No model is chosen")


def test_speakers_in_both_splits_and_a_gap_that_changes_sides_are_told():
    test = clips({"female": 0.7, "male": 0.8})
    _, words = choose([finished_run([clips().assign(split="valid"), test])])
    assert "share 8 speakers" in words
    assert "male worse on the valid data and female on the test data" in words


def test_resampling_gives_a_mean_its_true_variance():
    scores = np.array([0.5, 0.6, 0.9])
    means = _bootstrap_weights(np.zeros(3)) @ scores / 3
    assert means.var() == pytest.approx(scores.var(ddof=1) / 3, rel=0.1)


def test_the_command_prints_the_choice_and_writes_a_report(ladder, fairtone_command, tmp_path):
    report = tmp_path / "report.html"
    code, output, _ = fairtone_command("tradeoffs", "sweep", "--report", report)
    assert code == 0
    assert output.count("NCAL 2, λ = 4") == 4
    assert "Keep NCAL 2, λ = 1" in report.read_text()
    options = "--tolerance 5 --by Gender --on made-up:conp --json"
    found = json.loads(fairtone_command("tradeoffs", "sweep", *options.split())[1])
    assert found["choice"]["point"] == "NCAL 2, λ = 3"
    assert found["points"]["NCAL 2, λ = 3"]["fairness"]["value"] == pytest.approx(-0.4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("swep", "Did you mean 'sweep'?"),
        ("sweep --by gendr", "Did you mean 'gender'?"),
        ("sweep --on :RPA", "Choose from: COnP."),
        ("sweep --choose-on marg", "Choose from: made-up."),
        ("sweep --tolerance nan", "Give 0 to 100 points."),
        ("sweep --lift men", "no group 'men'"),
        ("sweep --baseline NCAL", "no unmitigated point"),
    ],
)
def test_the_command_refuses_bad_options(fairtone_command, arguments, message):
    point(0.8, 0.7)
    code, output, messages = fairtone_command("tradeoffs", *arguments.split())
    assert (code, output) == (2, "")
    assert message in messages


def result_of(fairtone_command, *arguments):
    code, output, messages = fairtone_command("tradeoffs", *arguments, "--json")
    assert code == 0, messages
    result = json.loads(output)
    return result, {caveat["code"]: caveat["text"] for caveat in result["caveats"]}


@pytest.mark.parametrize("is_recorded", [False, True])
def test_a_collapsed_run_is_counted_left_out_and_never_recommended(fairtone_command, is_recorded):
    for seed in range(3):
        point(0.8, 0.7, seed=seed)
        point(0.8, 0.72, "group_dro", 1.0, seed)
    runs = [point(0.8, 0.8, "ncal2", 1.0, seed) for seed in range(2)]
    zeros = [clips(split=split).assign(COnP=0.1 * is_recorded) for split in ("valid", "test")]
    runs.append(finished_run(zeros, "ncal2", 1.0, 2))
    if is_recorded:
        runs[-1].update(collapsed={"step": 40})
    result, caveats = result_of(fairtone_command, "sweep", "--tolerance", 100)
    ncal = result["points"]["NCAL 2, λ = 1"]
    assert ncal["collapsed_runs"] == [runs[-1].id] and not ncal["is_on_front"]
    assert ncal["utility"]["value"] == pytest.approx(0.8)
    assert result["choice"]["point"] == "Group DRO, λ = 1"
    assert "NCAL 2, λ = 1" not in result["choice"]["win_shares"]
    assert "1 of 3 runs collapsed" in caveats["collapsed"] and "unlike_seeds" not in caveats


def test_a_baseline_that_collapsed_is_not_recommended(fairtone_command):
    point(0.8, 0.7)
    finished_run([clips(split=split).assign(COnP=0.0) for split in ("valid", "test")], seed=1)
    assert result_of(fairtone_command, "sweep")[0]["choice"] is None


def classified(method, predict):
    labels = np.tile(list("abc"), 16)
    tables = [
        clips(split=split, speakers=12).drop(columns="COnP").assign(label=labels)
        for split in ("valid", "test")
    ]
    tables = [table.assign(predicted=predict(labels)) for table in tables]
    finished_run(tables, method).update(task="classes")


def test_a_sweep_at_chance_is_not_called_fair(fairtone_command):
    for method in "erm", "balanced_sampling":
        classified(method, lambda labels: np.resize(list("aaabbbccc"), len(labels)))
    result, caveats = result_of(fairtone_command, "sweep", "--by", "gender")
    assert result["choice"] is None and "at_chance" in caveats
    assert all(one["is_at_chance"] and not one["is_on_front"] for one in result["points"].values())
    assert "None of these models has learned" in fairtone_command("tradeoffs", "sweep")[1]


def test_a_classifier_with_one_answer_has_collapsed(fairtone_command):
    classified("erm", lambda labels: labels)
    classified("group_dro", lambda labels: "a")
    result, _ = result_of(fairtone_command, "sweep", "--tolerance", 100)
    assert [len(one["collapsed_runs"]) for one in result["points"].values()] == [0, 1]
    assert result["choice"]["point"] == "ERM"


def test_without_an_unmitigated_run_points_are_compared_and_none_is_chosen(fairtone_command):
    point(0.8, 0.7, "ncal2", 1.0)
    point(0.8, 0.75, "ncal2", 2.0)
    result, caveats = result_of(fairtone_command, "sweep")
    assert result["choice"] is None and "no_baseline" in caveats
    assert result["points"]["NCAL 2, λ = 2"]["fairness_change"]["value"] == pytest.approx(0.05)


def test_the_first_papers_study_has_its_gap_and_its_four_collapsed_runs(fairtone_command):
    result, _ = result_of(fairtone_command, "wav2vec2-singing")
    points = result["points"]
    assert result["reported_on"]["corpora"] == ["ismir2014"]
    assert points["ERM"]["fairness"]["value"] == pytest.approx(0.555 - 0.645, abs=0.001)
    collapsed = {
        name: len(p["collapsed_runs"]) for name, p in points.items() if p["collapsed_runs"]
    }
    assert collapsed == {"Adversarial, λ = 2": 1, "NCAL 2, λ = 5": 2, "Pitch balancing": 1}
    assert sum(len(one["runs"]) for one in points.values()) == 24
    assert result["choice"]["point"] not in collapsed


def test_points_that_tie_share_their_wins_and_the_front():
    scores = [(0.8, 0.7), (0.8, 0.7), (0.7, 0.6)]
    runs = [point(*scores[0])] + [point(*scores[step], "ncal2", step) for step in (1, 2)]
    choice, _ = choose(runs)
    assert list(choice.win_shares.values()) == [0.5, 0.5] and not choice.is_clear
    assert choice.valid.pareto_front() == ["ERM", "NCAL 2, λ = 1"]
