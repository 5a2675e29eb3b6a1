"""A release gate passes only a model that is complete, has learned, and is no worse."""

import json

import numpy as np
import pandas as pd
import pytest

import fairtone

pytestmark = pytest.mark.filterwarnings("ignore::fairtone.errors.InputWarning")
WORDS = ["red", "green", "blue", "black", "white", "pink", "brown", "grey", "gold", "teal"]


def people(speakers=12, clips=10):
    numbers = np.arange(speakers * clips)
    return pd.DataFrame(
        {
            "clip": [f"{number}.wav" for number in numbers],
            "speaker": [f"s{number % speakers}" for number in numbers],
            "group": np.where(numbers % 2, "child", "adult"),
        }
    )


def scores(adult, child, seed=0, **size):
    table = people(**size)
    noise = np.random.default_rng(seed).normal(0, 0.02, len(table))
    return table.assign(f1=np.where(table["group"] == "adult", adult, child) + noise)


def transcripts(error_rate):
    table, random = people(), np.random.default_rng(0)
    references = [random.choice(WORDS, 20) for _ in range(len(table))]
    hypotheses = [np.where(random.random(20) < error_rate, "um", words) for words in references]
    return table.assign(ref=list(map(" ".join, references)), hyp=list(map(" ".join, hypotheses)))


def passes(tables, **options):
    return fairtone.gaps(tables, "group", **options).has_passed


@pytest.mark.parametrize("score", [None, "macro-F1"])
def test_a_classifier_must_beat_chance_and_answer_every_clip(score):
    table = people()
    table["y"] = np.random.default_rng(0).choice(["a", "b"], len(table), p=[0.8, 0.2])
    options = {"label": "y", "prediction": "p", "score": score, "max_gap": 0.2}
    assert passes(table.assign(p=table["y"]), **options)
    assert not passes(table.assign(p="a"), **options)
    assert not passes(table.assign(p=np.roll(table["y"], 1)), **options)
    assert not passes(table.assign(p=table["y"].mask(table.index < 4)), **options)


def test_a_recogniser_that_gets_worse_for_everyone_fails():
    options = {"reference": "ref", "hypothesis": "hyp", "max_gap": 0.1}
    good, poor, useless = map(transcripts, (0.41, 0.7, 0.96))
    assert passes(good, **options) and passes([poor, good], **options)
    assert not passes([good, poor], **options)
    assert not passes(useless, **options)
    assert not passes(good.assign(hyp=good["hyp"].mask(good.index >= 40)), **options)


def test_a_recogniser_that_always_says_the_same_fails():
    table = people().assign(ref=["yes", "yes", "no", "no"] * 30, hyp="yes")
    assert not passes(table, reference="ref", hypothesis="hyp", max_gap=0.1)


@pytest.mark.parametrize("dropped", [[], ["clip"], ["speaker"], ["clip", "speaker"]])
def test_a_candidate_that_lacks_clips_fails(dropped):
    old = scores(0.8, 0.8).drop(columns=dropped)
    assert passes([old, old], score="f1", max_gap=0.05)
    for new in old[:8], old[1:], old.assign(f1=old["f1"].mask(old.index == 3)):
        assert not passes([old, new], score="f1", max_gap=0.05)
    assert passes([old[1:], old], score="f1", max_gap=0.05)


def test_empty_scores_fail_and_so_do_outputs_that_a_join_lacks():
    table = scores(0.8, 0.8)
    assert not passes(
        table.assign(f1=table["f1"].where(table.index < 12)), score="f1", max_gap=0.1
    )
    options = {"score": "f1", "max_gap": 0.1}
    assert passes(people(), metadata=table[["clip", "f1"]], **options)
    assert not passes(people(), metadata=table[["clip", "f1"]][:60], **options)


def test_only_the_candidates_are_judged():
    systems = {"old": scores(0.8, 0.5), "fair": scores(0.8, 0.8, 1), "bad": scores(0.8, 0.6, 2)}

    def table(*names):
        return pd.concat(systems[name].assign(model=name) for name in names)

    options = {"score": "f1", "system": "model", "max_gap": 0.05}
    assert passes(table("old", "fair"), **options)
    assert not passes(table("old", "fair", "bad"), **options)


@pytest.mark.parametrize("speakers", [2, 4, 12, 40])
def test_a_group_that_is_clearly_worse_fails_however_few_its_speakers(speakers):
    old, new = scores(0.9, 0.6, speakers=speakers), scores(0.7, 0.7, 1, speakers=speakers)
    assert not passes([old, new], score="f1", max_gap=0.05)
    assert passes([old, new], score="f1", max_gap=0.05, max_drop=0.25)
    assert not passes([old, new], score="f1", max_drop=0.15)


def test_noise_alone_rarely_fails_a_release():
    pairs = ([scores(0.8, 0.8, seed), scores(0.8, 0.8, 1000 + seed)] for seed in range(60))
    assert sum(not passes(pair, score="f1", max_gap=0.1) for pair in pairs) <= 4


def test_the_worst_score_follows_the_metrics_direction():
    table = scores(0.8, 0.6)
    assert passes(table, score="f1", worst_score=0.55)
    assert not passes(table, score="f1", worst_score=0.65)
    assert passes(table, score="f1", lower_is_better=True, worst_score=0.85)
    assert not passes(table, score="f1", lower_is_better=True, worst_score=0.75)


@pytest.mark.parametrize("limit", [{"worst_score": 80}, {"max_drop": 0.1}, {"max_gap": np.nan}])
def test_a_limit_that_cannot_be_meant_is_refused(limit):
    with pytest.raises(fairtone.InputError):
        passes(scores(0.8, 0.6), score="f1", **limit)


def test_two_files_are_an_old_and_a_new_system(fairtone_command, tmp_path):
    for folder, table in ("v1", scores(0.8, 0.6)), ("v2", scores(0.8, 0.78, 1)[::-1]):
        (tmp_path / folder).mkdir()
        table.to_csv(tmp_path / folder / "scores.csv", index=False)
    old, new = tmp_path / "v1" / "scores.csv", tmp_path / "v2" / "scores.csv"
    options = "--by", "group", "--score", "f1", "--max-drop", "0.02", "--json"
    code, output, _ = fairtone_command("gaps", old, new, *options)
    [change] = json.loads(output)["comparisons"]
    assert (code, change["systems"], change["clips"]) == (0, ["v1", "v2"], 120)
    assert change["worst"]["change"] == pytest.approx(0.18, abs=0.01)
    code, output, _ = fairtone_command("gaps", new, old, *options)
    assert (code, json.loads(output)["has_passed"]) == (1, False)


@pytest.mark.parametrize("dropped", [[], ["clip"]])
def test_the_same_scores_on_fewer_clips_are_no_change(dropped):
    old = scores(0.8, 0.6).drop(columns=dropped)
    new = old.drop(old.nlargest(3, "f1").index)
    result = fairtone.gaps([old, new], "group", "f1").to_dict()
    [change] = result["comparisons"]
    assert change["overall"]["change"] == change["gap"]["change"] == 0
    assert result["metrics"]["old"] == result["metrics"]["new"]
    assert "unlike_clips" in [caveat["code"] for caveat in result["caveats"]]


def test_systems_and_seeds_that_are_not_named_are_not_pooled():
    table = pd.concat(
        scores(0.8, 0.6, seed).assign(model=model, seed=seed) for model in "ab" for seed in (1, 2)
    )
    with pytest.raises(fairtone.InputError, match="--system model"):
        fairtone.gaps(table, "group", "f1")
    [change] = fairtone.gaps(table, "group", "f1", system="model").to_dict()["comparisons"]
    assert change["seeds"] == [2, 2]


def test_a_collapse_fails_though_only_some_seeds_or_speakers_have_it():
    runs = {"old": (0.8, 0.81, 0.8), "new": (0.3, 0.79, 0.6)}
    table = pd.concat(
        scores(level, level, seed).assign(model=name, seed=seed)
        for name, levels in runs.items()
        for seed, level in enumerate(levels)
    )
    assert not passes(table, score="f1", system="model", max_gap=0.05)
    old = scores(0.9, 0.9, speakers=10)
    new = old.assign(f1=old["f1"].mask(old["speaker"].isin(["s0", "s1"]), 0))
    assert not passes([old, new], score="f1", max_gap=0.05)


@pytest.mark.parametrize(
    ("column", "useless", "good"),
    [
        ("wer", [0.96, 0.9, 1.4], [0, 0.2, 1.4]),
        ("WER (%)", [96, 90, 140], [0, 20, 140]),
        ("accuracy", [2, 3, 0], [80, 90, 0]),
        ("auc", [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]),
        ("eer", [0.4, 0.5, 0.6], [0.1, 0.2, 0.3]),
    ],
)
def test_chance_is_known_from_a_columns_name_and_scale(column, useless, good):
    assert not passes(people().assign(**{column: useless * 40}), score=column, min_ratio=0.5)
    assert passes(people().assign(**{column: good * 40}), score=column, min_ratio=0.5)


def test_references_with_no_output_fail_unless_they_are_of_another_split():
    table = transcripts(0.3).assign(split=["test"] * 60 + ["train"] * 60)
    options = {"reference": "ref", "hypothesis": "hyp", "max_gap": 0.2}
    outputs, references = table[["clip", "hyp"]], table.drop(columns="hyp")
    assert passes(outputs[:60], metadata=references, **options)
    assert not passes(outputs[:8], metadata=references, **options)


def test_a_perfect_model_passes_where_every_clip_has_one_reference():
    table = people().assign(ref="please call stella", hyp="please call stella")
    assert passes(table, reference="ref", hypothesis="hyp", max_gap=0.05)
    assert passes(table, label="ref", prediction="hyp", max_gap=0.05)


def test_a_classifier_that_only_tells_the_groups_apart_or_says_na_fails():
    table, options = people(), {"label": "y", "prediction": "p", "max_gap": 0.1}
    table["y"] = table["group"].where(table.index % 10 > 1, np.roll(table["group"], 1))
    assert not passes(table.assign(p=table["group"]), **options)
    assert not passes(table.assign(p=table["y"].mask(table.index < 20, "NA")), **options)


@pytest.mark.parametrize("suffix", [".html", ".md", ".tex"])
def test_a_report_has_the_verdict_and_names_no_speaker_or_folder(suffix, tmp_path):
    old = scores(0.8, 0.6).replace({"speaker": {"s0": "Firstname Lastname"}})
    systems = pd.concat(old.assign(model=f"/secret/{name}/best.pt") for name in ("v1", "v2"))
    for table, system in (old, None), (systems, "model"):
        path = tmp_path / f"gaps{suffix}"
        result = fairtone.gaps(table, "group", "f1", system=system, max_gap=0.05, report=path)
        report = path.read_text()
        assert not result.has_passed and "Failed" in report and "the gap in f1 is 0." in report
        assert "Lastname" not in report and "/secret" not in report
