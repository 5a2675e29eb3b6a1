"""Error scores, transcripts and classes, against jiwer, scikit-learn and values worked by hand."""

import jiwer
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

import fairtone
from fairtone.errors import InputError
from fairtone.report.audit.findings import finding

TEXT = {"reference": "said", "hypothesis": "heard"}
CLASSES = {"label": "said", "prediction": "heard"}


def audit(rows, roles, **options):
    table = pd.DataFrame(rows, columns=["group", "said", "heard"])
    return fairtone.gaps(table, "group", **roles, **options)


def test_lower_is_better_mirrors_the_ranking_and_keeps_the_evidence():
    errors = [0.1, 0.12, 0.08, 0.2, 0.24, 0.16]
    table = pd.DataFrame({"gender": list("fffmmm"), "speaker": range(6), "wer": errors})
    result = fairtone.gaps(table, "gender", "wer")
    found = result.metrics["wer"]
    plain = fairtone.gaps(table, "gender", "wer", lower_is_better=False).metrics["wer"]
    assert (found.worst_group, plain.worst_group) == ("m", "f")
    assert (found.worst_score, found.gap, found.ratio) == pytest.approx((0.2, 0.1, 0.5))
    assert found.evidence.gap_p_value == pytest.approx(plain.p_value)
    assert "highest for m: 20.0% against 10.0% for f" in finding(result, "wer")
    assert "unlikely to explain it" in finding(result, "wer")


def test_error_rates_are_pooled_as_jiwer_pools_them():
    rng = np.random.default_rng(0)
    words = ["one", "two", "three", "four"]
    rows = [
        (group, *(" ".join(rng.choice(words, rng.integers(1, 12))) for _ in range(2)))
        for group in "ab" * 20
    ]
    metrics = audit(rows, TEXT).metrics
    for name, rate in ("WER", jiwer.wer), ("CER", jiwer.cer):
        _, said, heard = map(list, zip(*rows, strict=True))
        assert metrics[name].overall == pytest.approx(rate(said, heard))
        assert metrics[name].groups["b"].score == pytest.approx(rate(said[1::2], heard[1::2]))


@pytest.mark.parametrize(
    ("said", "heard", "rate"),
    [
        ("Don’t stop, well-known ＡＢ!", " dont STOP well known ab", 0),
        ("one two", "one two and three more", 1.5),
        ("\x1b[31mone\x1b[0m two\x00", "one two", 0),
        ("one two", None, 1),
        ("café noir", "cafe noir", 0.5),
    ],
)
def test_words_are_normalised_and_a_missing_hypothesis_is_all_wrong(said, heard, rate):
    assert audit([("a", said, heard)], TEXT).metrics["WER"].overall == rate


def test_words_against_an_empty_reference_are_insertions_as_in_jiwer():
    result = audit([("a", "one two", "one two"), ("a", "…", "three"), ("a", None, "")], TEXT)
    expected = jiwer.wer(["one two", "", ""], ["one two", "three", ""])
    assert result.metrics["WER"].overall == expected == 0.5
    assert "reference is empty for 2 clips" in " ".join(caveat.text for caveat in result.caveats)


def test_raw_text_counts_case_and_punctuation_and_the_report_says_which_was_scored():
    rows = [("a", "Hello, dear world", "hello dear world")]
    normalised, raw = audit(rows, TEXT), audit(rows, TEXT, raw_text=True)
    assert normalised.metrics["WER"].overall == 0
    assert raw.metrics["WER"].overall == pytest.approx(jiwer.wer(*rows[0][1:]))
    for result, code in (normalised, "normalised_text"), (raw, "raw_text"):
        assert {caveat.code for caveat in result.caveats} & {"normalised_text", "raw_text"} == {
            code
        }


def test_scripts_without_spaces_are_scored_by_character():
    chinese, english = (
        ("zh", "今天天气好。", "今天 天汽 好"),
        ("en", "a fine day here", "a day here"),
    )
    metrics = audit([chinese, english], TEXT).metrics
    assert list(metrics) == ["WER/CER", "CER", "WER"]
    assert [group.score for group in metrics["WER/CER"].groups.values()] == [0.25, 0.2]
    assert metrics["WER"].groups["zh"].score is None
    assert list(audit([chinese], TEXT).metrics) == ["CER", "WER"]
    assert list(audit([chinese, english], TEXT, score="cer").metrics) == ["CER"]


def test_an_error_rate_above_one_keeps_an_interval_around_it():
    rows = [("a", "one", "x " * count) for count in (1, 2, 4)]
    group = audit(rows, TEXT, speaker="clip").metrics["WER"].groups["a"]
    assert 0 <= group.low < group.score == pytest.approx(7 / 3)
    assert group.high > group.score


def test_class_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    said = rng.choice(5, 400, p=[0.5, 0.2, 0.15, 0.1, 0.05])
    heard = np.where(rng.random(400) < 0.6, said, rng.integers(5, size=400))
    metrics = audit(list(zip("ab" * 200, said, heard * 1.0, strict=True)), CLASSES).metrics
    assert metrics["accuracy"].overall == pytest.approx(accuracy_score(said, heard))
    expected = f1_score(said[::2], heard[::2], average="macro")
    assert metrics["macro-F1"].groups["a"].score == pytest.approx(expected)


def test_macro_f1_scores_without_speaker_is_what_scoring_the_others_gives():
    said, heard = np.array(list("aabbbccd")), np.array(list("abbbxcad"))
    speakers = np.array([0, 1, 0, 1, 2, 2, 1, 2])
    metric = audit(list(zip("a" * 8, said, heard, strict=True)), CLASSES).scoring["macro-F1"]
    tally = metric.jackknife(np.arange(8), speakers)
    for speaker, score in enumerate(tally.scores_without):
        truth, guess = said[speakers != speaker], heard[speakers != speaker]
        assert score == pytest.approx(
            f1_score(truth, guess, labels=np.unique(truth), average="macro")
        )


def test_odd_predictions_count_as_wrong_and_are_reported():
    rows = [("a", "cat", "Cat"), ("a", "dog", ""), ("b", "cat", "cow"), ("b", "", "cat")]
    result = audit(rows, CLASSES)
    assert result.metrics["accuracy"].overall == pytest.approx(1 / 3)
    notes = " ".join(caveat.text for caveat in result.caveats)
    for words in "empty for 1 clip", "wrong: cow", "b has 1 of 2", "not available for 1 clip":
        assert words in notes


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({}, "Nothing to measure"),
        ({"reference": "said"}, "Name the hypothesis column"),
        ({"label": "said", "prediction": "said"}, "cannot be both"),
        (TEXT | CLASSES, "not both"),
        (TEXT | {"score": "f1"}, "give WER and CER, not 'f1'"),
        (CLASSES | {"lower_is_better": True}, "Higher accuracy"),
    ],
)
def test_options_must_describe_one_kind_of_table(roles, message):
    with pytest.raises(InputError, match=message):
        audit([("a", "x", "y")], roles)
