"""What could be taken for something else gives the right figure, or is refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, mean_absolute_error

import fairtone
from fairtone.errors import InputError
from fairtone.models.adapter import Adapter
from fairtone.models.loading import load_model
from fairtone.models.repaired import RepairedModel
from shell import run

pytestmark = pytest.mark.filterwarnings("ignore::fairtone.errors.InputWarning")


@pytest.fixture
def clips():
    """Women score 0.85 and men 0.76."""
    return pd.DataFrame(
        {
            "clip": f"s{speaker}/{speaker}{take}.wav",
            "speaker": f"s{speaker}",
            "gender": "fm"[speaker % 2],
            "age": 20.0 + speaker,
            "y": take % 2,
            "f1": 0.8 - 0.1 * (speaker % 2) + 0.01 * speaker,
        }
        for speaker in range(12)
        for take in range(6)
    )


@pytest.fixture
def corpus(clips):
    """A clip's samples tell its speaker's age."""
    audio = [fairtone.Audio(np.full(1600, age / 100, "float32"), 16000) for age in clips["age"]]
    return clips.assign(audio=audio)


def worse(clips):
    return clips.assign(f1=clips["f1"] - 0.3 * (clips["gender"] == "m"))


@pytest.mark.parametrize("column", ["model", "audited_system"])
def test_one_of_two_tables_may_not_pool_several_systems(clips, column):
    both = pd.concat([clips.assign(**{column: "a"}), worse(clips).assign(**{column: "b"})])
    with pytest.raises(InputError, match="holds several"):
        fairtone.gaps([clips, both], "gender", "f1", max_drop=0.2)


def test_two_tables_may_name_their_seeds(clips):
    runs = pd.concat(clips.assign(run=run, f1=clips["f1"] + 0.01 * run) for run in range(3))
    result = fairtone.gaps([runs, worse(runs)], "gender", "f1", seed="run")
    assert result.to_dict()["comparisons"][0]["seeds"] == [3, 3]
    with pytest.raises(InputError, match="system column"):
        fairtone.gaps(runs, "gender", "f1", seed="run")


def test_percent_is_not_compared_with_fractions(clips):
    in_percent = worse(clips).eval("f1 = 100 * f1")
    with pytest.raises(InputError, match="percent"):
        fairtone.gaps([clips, in_percent], "gender", "f1", max_drop=0.02)
    assert fairtone.gaps([clips, in_percent], "gender", "f1", unit="s").comparisons


def test_missing_predictions_fail_a_gate_on_any_metric(clips):
    options = {"label": "y", "prediction": "p", "metric": accuracy_score, "max_gap": 0.05}
    assert fairtone.gaps(clips.assign(p=clips["y"]), "gender", **options).has_passed
    lacking = clips.assign(p=clips["y"].mask(clips.index == 9))
    assert not fairtone.gaps(lacking, "gender", **options).has_passed


def test_gates_on_numbers_are_in_their_unit_and_a_constant_fails(corpus):
    def audit(model):
        aged = corpus.assign(label=corpus["age"])
        return fairtone.audit(model, aged, task="numbers", worst_score=10, max_gap=2)

    assert audit(lambda audio: 100 * audio.samples[0] + 0.5).has_passed
    assert not audit(lambda audio: 25.5).has_passed


@pytest.mark.parametrize("pattern", ["^(?P<speaker>[^/]+)", "{speaker}/{}"])
@pytest.mark.parametrize("slash", ["/", "\\"])
def test_a_pattern_with_a_slash_reads_the_folders(clips, pattern, slash):
    table = clips.drop(columns="speaker").assign(clip=clips["clip"].str.replace("/", slash))
    result = fairtone.gaps(table, "gender", "f1", extract=f"clip={pattern}")
    assert result.clips["speaker"].tolist() == clips["speaker"].tolist()


@pytest.mark.parametrize("numbers", ["index", "Unnamed: 0", "id"])
@pytest.mark.parametrize("listed", [72, 66])
def test_row_numbers_do_not_join_tables_that_name_their_clips(clips, numbers, listed):
    metadata = clips[["clip", "gender"]].sample(frac=1, random_state=0)
    metadata = metadata.reset_index(drop=True).reset_index(names=numbers)[:listed]
    table = clips.drop(columns="gender").reset_index(names=numbers)
    joined = fairtone.gaps(table, "gender", "f1", metadata=metadata).clips["gender"]
    assert (joined == clips["gender"]).sum() == (joined != "").sum() == listed


@pytest.mark.parametrize(
    "ids", [("j.lee", "a.wu", "j.kim"), ("ann/1.wav", "bob/2.wav", "cy/1.wav")]
)
def test_a_row_without_metadata_does_not_get_anothers(ids):
    metadata = pd.DataFrame({"file": ids[:2], "gender": ["f", "m"]})
    table = pd.DataFrame({"file": ids, "f1": 0.5})
    joined = fairtone.gaps(table, "gender", "f1", metadata=metadata).clips
    assert joined["gender"].tolist() == ["f", "m", ""]


def test_splits_from_metadata_are_read_as_a_manifests_are(corpus):
    speakers = corpus["speaker"].unique()
    metadata = pd.DataFrame({"speaker": speakers, "split": ["Test"] * 4 + ["Training"] * 8})
    result = fairtone.audit(lambda audio: "hi", corpus.assign(text="hi"), metadata=metadata)
    assert set(result.clips["speaker"]) == set(speakers[:4])


@pytest.mark.parametrize("role", ["by", "speaker", "adjust"])
@pytest.mark.parametrize("column", ["item", "words"])
def test_an_audit_does_not_take_its_own_column_for_the_users(corpus, role, column):
    corpus = corpus.assign(text="hi", **{column: corpus["speaker"]})
    with pytest.raises(InputError, match="another name"):
        fairtone.audit(lambda audio: "hi", corpus, **{role: column})


def test_a_missing_number_is_found_as_pandas_writes_it(clips, tmp_path):
    clips.assign(age=clips["age"].mask(clips.index < 12, -1)).to_csv(tmp_path / "t.csv")
    result = fairtone.gaps(tmp_path / "t.csv", "age:30/", "f1", missing="-1")
    assert result.metrics["f1"].unknown.clips == 12


def test_each_score_has_its_own_direction(clips):
    directions = {"f1": False, "age": True}
    metrics = fairtone.gaps(clips, "gender", ["f1", "age"], lower_is_better=directions).metrics
    assert [metrics[name].worst_group for name in directions] == ["m", "m"]


@pytest.mark.parametrize("zero", [0, 0.0, "0"])
def test_the_reference_group_may_be_zero(clips, zero):
    gaps = fairtone.gaps(clips, "y", "f1", reference_group=zero).metrics["f1"]
    assert list(gaps.against_reference) == ["1"]


def test_columns_of_several_levels_are_refused(clips):
    means = clips.groupby(["speaker", "gender"]).agg({"f1": ["mean"]}).reset_index()
    with pytest.raises(InputError, match="levels"):
        fairtone.gaps(means, "gender", "f1")


def test_a_column_whose_name_has_a_comma_can_be_named_and_explained(clips, corpus, tmp_path):
    renamed = {"gender": "sex, stated"}
    clips.rename(columns=renamed).to_csv(tmp_path / "t.csv", index=False)
    assert "76.0%" in run(f'gaps {tmp_path}/t.csv --by "sex,_stated" --score f1')
    corpus = corpus.rename(columns=renamed).assign(label=corpus["y"])
    assert fairtone.explain(lambda audio: 1, corpus, "sex, stated").to_dict()["causes"]


@pytest.mark.parametrize(
    ("option", "name", "content"),
    [
        ("csv", "in.csv", "gender,f1\nf,1\n"),
        ("report", "paper.tex", "\\documentclass{article}"),
        ("report", "page.html", '<!doctype html><html lang="en"><p>Mine'),
    ],
)
def test_python_replaces_only_what_fairtone_wrote(clips, tmp_path, option, name, content):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="would replace"):
        fairtone.gaps(clips, "gender", "f1", **{option: path})
    assert path.read_text() == content
    path.unlink()
    for score in "f1", "age":
        fairtone.gaps(clips, "gender", score, **{option: path})
    assert path.exists()


@pytest.mark.parametrize("suffix", [".html", ".md", ".tex"])
def test_a_report_keeps_the_names_in_caveats_to_itself(
    clips, corpus, tmp_path, monkeypatch, suffix
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Clinic").mkdir()
    names = {"speaker": clips["speaker"].replace({"s0": "AnnLee", "s1": "annlee"})}
    table = clips.assign(**names, clip=clips["clip"].mask(clips.index == 0, "BobKim"))
    table[["speaker"]].assign(room="a").to_csv("Clinic/rooms.csv", index=False)
    corpus = corpus.assign(**names, text="hi")
    corpus.loc[3, "audio"] = "CyWu.wav"
    results = [
        fairtone.gaps(table, "gender", "f1", metadata="Clinic/rooms.csv", extract="clip={a}/{}"),
        fairtone.audit(lambda audio: "hi", corpus, skip_unreadable=True),
    ]
    told = reported = ""
    for result in results:
        result.report(f"report{suffix}")
        told += repr(result)
        reported += (tmp_path / f"report{suffix}").read_text()
    for name in "AnnLee", "BobKim", "CyWu", "Clinic":
        assert name in told and name not in reported
    assert "letter case" in reported and "unreadable" in reported


@pytest.mark.parametrize("name", ["file_name", "recording", "path"])
def test_numbers_that_contradict_the_clips_names_join_nothing(clips, name):
    metadata = clips[["clip", "gender"]].rename(columns={"clip": name}).assign(id=range(72))
    table = metadata[[name]].assign(f1=clips["f1"]).sample(frac=1, random_state=0)
    table["id"] = range(72)
    result = fairtone.gaps(table, "gender", "f1", metadata=metadata)
    assert result.metrics["f1"].gap == pytest.approx(0.09)
    metadata.loc[72] = [metadata.loc[0, name], "m", 72]
    with pytest.raises(InputError, match="rows that differ"):
        fairtone.gaps(table, "gender", "f1", metadata=metadata)


@pytest.mark.parametrize("ending", [".wv1", ".png"])
def test_an_ending_that_all_clips_share_is_an_extension(clips, ending):
    table = clips[["f1"]].assign(clip=clips["clip"].str.replace(".wav", ending))
    result = fairtone.gaps(table, "gender", "f1", metadata=clips[["clip", "gender"]])
    assert result.metrics["f1"].gap == pytest.approx(0.09)


@pytest.mark.parametrize("dropped", [[], ["clip"], ["clip", "speaker"]])
def test_systems_are_not_pooled_whatever_tells_their_clips(clips, dropped):
    both = pd.concat([clips.assign(model="a"), worse(clips).assign(model="b")])
    with pytest.raises(InputError, match="pooled"):
        fairtone.gaps(both.set_index("clip", drop=False).drop(columns=dropped), "gender", "f1")
    phones = clips.assign(model=np.where(clips.index < 30, "Pixel", "iPhone"))
    gaps = fairtone.gaps(phones.drop(columns=dropped), "gender", "f1").metrics["f1"]
    assert gaps.gap == pytest.approx(0.09)


def test_your_own_metric_fails_a_useless_model_unless_it_ignores_labels(clips):
    def passes(metric, labels, predictions):
        table = clips.assign(y=labels, p=predictions)
        options = {"label": "y", "prediction": "p", "metric": metric, "max_gap": 0.5}
        return fairtone.gaps(table, "gender", **options).has_passed

    moods = clips["y"].map({0: "happy", 1: "sad"})
    assert passes(accuracy_score, moods, moods)
    assert not passes(accuracy_score, moods, "LABEL_" + clips["y"].astype(str))
    assert not passes(mean_absolute_error, 2 + 3 * clips["y"], np.linspace(0, 1, 72))
    assert passes(lambda _, predictions: predictions.mean(), clips["y"], clips.index % 3)


@pytest.mark.parametrize("rate", ["FPR", "FNR"])
def test_a_gate_on_one_rate_fails_a_useless_detector(clips, rate):
    def passes(scores, threshold=0.5):
        options = {"label": "y", "detection_score": "s", "threshold": threshold, "max_gap": 0.9}
        return fairtone.gaps(clips.assign(s=scores), "gender", rate, **options).has_passed

    assert passes(clips["y"])
    assert not passes(clips["y"], threshold=2) and not passes(clips["y"], threshold=-1)
    assert not passes(np.random.default_rng(0).random(72))


def test_limits_on_another_scale_than_the_scores_are_refused(clips):
    table = clips.assign(wer=(1 - clips["f1"]).mask(clips.index == 0, 1.5), acc=100 * clips["f1"])
    with pytest.raises(InputError, match="like points"):
        fairtone.gaps(table, "gender", "wer", max_gap=5)
    with pytest.raises(InputError, match="like a fraction"):
        fairtone.gaps(table, "gender", "acc", worst_score=0.8)
    assert fairtone.gaps(table, "gender", "wer", max_gap=5, unit="%").has_passed
    counts = clips.assign(answer_errors=1 + clips["y"])
    assert fairtone.gaps(counts, "gender", "answer_errors", max_gap=2).has_passed


def test_missing_outputs_count_against_their_own_table(clips):
    metadata = clips.assign(said="word " + clips["speaker"].str.replace("s", "x"))
    full = metadata[["clip"]].assign(heard=metadata["said"])

    def failed(*tables):
        options = {"reference": "said", "hypothesis": "heard", "max_gap": 0.1}
        gates = fairtone.gaps(tables, "gender", metadata=metadata, **options).gates
        return {gate.system for gate in gates if not gate.has_passed}

    assert failed(full, full, full[:-3]) == {"table 3"}
    assert failed(full[:-3], full[:-3], full) == {"table 2"}


def test_a_merged_group_can_be_named_in_either_way(clips):
    table = clips.assign(language=np.where(clips["y"], "vi", "en"))
    only = ["male, Vietnamese", "female,English"]
    gaps = fairtone.gaps(table, ["gender", "language"], "f1", only=only).metrics["f1"]
    assert list(gaps.groups) == ["f, en", "m, vi"]


def test_an_audit_holds_the_length_of_chinese_texts_equal(corpus):
    is_long = np.arange(72) % 6 < np.where(corpus["gender"] == "m", 5, 1)
    audio = [fairtone.Audio(np.full(1600, 0.1 + 0.4 * x, "float32"), 16000) for x in is_long]
    corpus = corpus.assign(audio=audio, text=np.where(is_long, "今天天气很好", "你好"))

    def model(audio):
        return "今天天" if audio.samples[0] > 0.3 else "你好"

    rate = fairtone.audit(model, corpus, adjust="words").metrics["CER"]
    assert rate.gap > 0.2 and rate.adjusted.to_dict()["gap"] == pytest.approx(0, abs=1e-6)
    assert fairtone.audit(model, corpus, "words:4/").metrics["CER"].gap == 0.5


@pytest.mark.parametrize(
    ("language", "said", "heard", "errors"),
    [
        ("ja", "東京大学の図書館", "東京大学図書館", 1 / 8),
        ("ru", "тысяча девятьсот восемьдесят четыре", "1984", 0),
        ("en", "nineteen hundred and five", "1905", 0),
        ("en", "1,250", "twelve hundred fifty", 0),
    ],
)
def test_spelling_alone_is_no_error(clips, language, said, heard, errors):
    table = clips.assign(language=language, said=said, heard=heard)
    metrics = fairtone.gaps(table, "gender", reference="said", hypothesis="heard").metrics
    assert metrics["CER"].overall == errors


def test_a_repaired_classifier_of_numbered_classes_is_still_one(corpus, tmp_path):
    def model(audio):
        return 1

    corpus = corpus.assign(label=corpus["y"])
    task = fairtone.audit(model, corpus, metric=accuracy_score).task.name
    RepairedModel(load_model(model), Adapter(), task).write(tmp_path)
    repaired = fairtone.load_repair(tmp_path, model)
    assert fairtone.audit(repaired, corpus).metrics["accuracy"].overall == 0.5


def test_a_rate_of_speech_is_no_share(clips):
    table = clips.assign(speaking_rate=5 * clips["f1"])
    assert fairtone.gaps(table, "gender", "speaking_rate", max_gap=2).has_passed


def test_numbered_speakers_are_joined_though_another_column_could_be():
    metadata = pd.DataFrame({"speaker": [1, 2], "language": ["en", "de"], "age": [20, 30]})
    table = pd.DataFrame({"speaker": [1, 1, 1, 2, 2], "language": ["en", "de", "de", "en", "en"]})
    joined = fairtone.gaps(table.assign(f1=0.5), "age", "f1", metadata=metadata).clips
    assert joined["age"].tolist() == ["20"] * 3 + ["30"] * 2


def test_metadata_that_calls_its_speakers_id_is_joined_on_them(clips):
    metadata = clips[["speaker", "gender"]].drop_duplicates().rename(columns={"speaker": "id"})
    table = clips.drop(columns="gender").rename(columns={"clip": "file_name"})
    gaps = fairtone.gaps(table, "gender", "f1", metadata=metadata).metrics["f1"]
    assert gaps.gap == pytest.approx(0.09)
