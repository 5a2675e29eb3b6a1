"""A score's direction, what counts as one class, and an audit repeated from its own table."""

import io

import numpy as np
import pandas as pd
import pytest
import torch

import fairtone
from fairtone.auditing.store import read_result, write_result
from fairtone.errors import InputError

LOWER = (
    "wer WER% test_CER valWER WERScore testwer word_error_rate WordErrorRate errors val_loss "
    "wer_no_lm wer_noise_reduction latency_s accuracy_loss test_PER"
)
HIGHER = (
    "f1 error_free errorFree wer_improvement WER_relative_reduction reduction_in_wer no_errors "
    "1-WER neg_log_loss answer power words_per_minute error_detection_f1 lossless"
)


def audit(references, outputs, column="label", columns=None, **options):
    """Each clip's length tells the model which output to give."""
    clips = [fairtone.Audio(np.zeros(1600 + n, np.float32), 16000) for n in range(len(outputs))]
    corpus = pd.DataFrame({"audio": clips, column: references, **(columns or {})})
    corpus["group"] = ["ab"[n % 2] for n in range(len(clips))]
    corpus["speaker"] = [f"s{n % 8}" for n in range(len(clips))]
    return fairtone.audit(lambda a: outputs[len(a.samples) - 1600], corpus, "group", **options)


def gaps(labels, predictions, **options):
    table = pd.DataFrame({"group": "a", "y": labels, "p": predictions})
    return fairtone.gaps(table, "group", label="y", prediction="p", **options)


def accuracy(result):
    return result.metrics["accuracy"].overall


def test_each_column_takes_its_direction_from_its_name_unless_told():
    names = LOWER.split() + HIGHER.split()
    table = pd.DataFrame({"group": ["low", "high"]} | dict.fromkeys(names, (0.1, 0.9)))

    def lower(**options):
        metrics = fairtone.gaps(table, "group", names, **options).metrics
        return [name for name in names if metrics[name].worst_group == "high"]

    assert lower() == LOWER.split()
    assert (lower(lower_is_better=True), lower(lower_is_better=False)) == (names, [])


@pytest.mark.parametrize("run", [audit, gaps])
def test_classes_that_differ_in_case_need_a_choice(run):
    chords = ["Cm7", "CM7", "CM7", "G"], ["Cm7", "Cm7", "Cm7", "G"]
    with pytest.raises(InputError, match=r"Cm7.*--class-case keep.*--class-case ignore"):
        run(*chords)
    assert accuracy(run(*chords, class_case="keep")) == 0.5
    assert accuracy(run(*chords, class_case="ignore")) == 1
    assert accuracy(run(["cat", "dog"], ["Cat", "DOG"])) == 1
    with pytest.raises(InputError, match="'keep' or 'ignore'"):
        run(*chords, class_case="yes")


@pytest.mark.parametrize("run", [audit, gaps])
def test_true_and_one_are_one_class(run):
    assert accuracy(run([True, False, True, False], [1, 0, 1.0, 1])) == 0.75
    assert accuracy(run(["TRUE", "true", "0", "-1"], ["1.0", "1", "False", "-1.00"])) == 1


def test_a_classifier_may_return_any_kind_of_integer():
    outputs = [2, np.int64(3), torch.tensor(4), np.array([5]), np.True_, torch.tensor(False)]
    assert accuracy(audit([2, 3, 4, 5, 1, 1], outputs)) == 5 / 6


@pytest.mark.parametrize("run", [audit, gaps])
@pytest.mark.parametrize(
    ("labels", "predictions"),
    [([0, 1, 1], [0.0, 1.0, 0.97]), (["cat", "dog"], ["0.2", "1e-05"]), ([1.5, 2], [1.43, 2.2])],
)
def test_continuous_scores_are_no_predictions(run, labels, predictions):
    with pytest.raises(InputError, match="score"):
        run(labels, predictions)


def test_half_points_may_be_classes_but_indices_are_no_names():
    assert accuracy(gaps([1, 1.5, 2, 2], [1, 1.5, 2.5, 2])) == 0.75
    with pytest.raises(InputError, match="class's name"):
        gaps(["cat", "dog"], [0, 1])


def table_of(result):
    return pd.read_csv(io.BytesIO(result.to_csv()))


@pytest.mark.parametrize("vietnamese", ["Vietnamese", "vi", "vie", "vi-VN"])
def test_gaps_repeats_an_audit_of_text(vietnamese):
    rng = np.random.default_rng(0)
    words = ["một", "hai", "má", "tôi"]
    references = [" ".join(rng.choice(words, rng.integers(1, 9))) for _ in range(24)]
    outputs = [" ".join(rng.choice([*words, "2"], rng.integers(1, 9))) for _ in range(24)]
    audited = audit(references, outputs, "text", {"language": [vietnamese, "English"] * 12})
    assert list(audited.metrics) == ["WER/CER", "CER", "WER"]
    table = table_of(audited)
    again = fairtone.gaps(table, "group", reference="text", hypothesis="hypothesis")
    assert again.to_dict()["metrics"] == audited.to_dict()["metrics"]
    for name, expected in audited.metrics.items():
        found = fairtone.gaps(table, "group", name).metrics[name]
        assert (found.groups, found.p_value) == (expected.groups, expected.p_value)
        assert found.worst_group == expected.worst_group and found.p_value is not None


def test_gaps_repeats_an_audit_of_classes():
    labels, outputs = np.random.default_rng(0).integers(3, size=(2, 40))
    audited = audit(labels, outputs)
    again = fairtone.gaps(table_of(audited), "group", label="label", prediction="predicted")
    assert again.to_dict()["metrics"] == audited.to_dict()["metrics"]


def test_kinds_of_error_follow_each_clip_s_language():
    references, outputs = ["sieben Tage", "iwe meje"], ["7 Tage", "iwe 7"]
    rates = audit(references, outputs, "text", {"language": ["de", "yo"]}).errors.rates
    assert rates.sum(axis=1).to_dict() == rates["numerals"].to_dict() == {"a": 0, "b": 0.5}


def test_a_stored_audit_keeps_its_classes_apart(tmp_path):
    write_result(tmp_path, audit(["Cm7", "CM7"], ["Cm7", "Cm7"], class_case="keep"))
    stored = read_result(tmp_path)
    assert accuracy(stored) == 0.5
    assert stored.regrouped(["label"]).metrics["accuracy"].gap == 1


@pytest.mark.parametrize("names", [["CM7", "Cm7", "G"], ["M", "m", "dim"]])
def test_classes_that_keep_their_case_are_groups_of_their_own(names):
    first, second, third = names
    table = pd.DataFrame({"chord": names, "p": [first, first, third]})

    def scored(**options):
        result = fairtone.gaps(table, "chord", label="chord", prediction="p", **options)
        return result.metrics["accuracy"]

    assert (scored(class_case="keep").worst_group, scored(class_case="keep").gap) == (second, 1)
    assert scored(class_case="keep", only=[first, third]).overall == 1
    assert scored(class_case="keep", only=[second, third]).overall == 0.5
    assert scored(class_case="ignore").gap == 0


def test_a_right_model_passes_when_its_classes_are_the_groups():
    table = pd.DataFrame({"label": ["Cat", "cat", "dog"] * 10, "p": ["cat", "cat", "dog"] * 10})
    options = {"label": "label", "prediction": "p", "class_case": "ignore", "max_gap": 0.1}
    assert fairtone.gaps(table, "label", **options).has_passed


@pytest.mark.parametrize("run", [audit, gaps])
def test_placeholders_are_refused_unless_they_are_the_classes(run):
    placeholders = ["LABEL_0", "LABEL_1"]
    for classes in ["cat", "dog"], [0, 1]:
        with pytest.raises(InputError, match="LABEL_0"):
            run(classes, placeholders)
    assert accuracy(run(placeholders, placeholders)) == 1
    assert accuracy(run(["cat", "dog"], ["cat", "LABEL_1"])) == 0.5
