import unicodedata

import pandas as pd
import pytest

from fairtone.tasks.spelling import comparable, comparable_pair, normalise
from fairtone.tasks.text import TextTask


def scores(texts, answers, **columns):
    rows = pd.DataFrame({"audio": list(map(str, range(len(texts)))), "text": texts, **columns})
    return TextTask().overall_scores(TextTask().score(texts, answers, rows))


@pytest.mark.parametrize(
    ("typed", "usual"),
    [
        ("\u0e19\u0e4d\u0e49\u0e32", "น้ำ"),
        ("\u0e19\u0e33\u0e49", "น้ำ"),
        ("\u0e17\u0e48\u0e35\u200b", "ที่"),
        ("\u0e40\u0e40\u0e21\u0e48\u0e48", "แม่"),
        ("我們說話。", "我们说话"),
        ("ＡＢ，你好！", "ab 你好"),
        (unicodedata.normalize("NFD", "Tiếng Việt"), "tiếng việt"),
        ("Hòa thủy, khỏe", "hoà thuỷ khoẻ"),
        ("\u0a5b\u0a30 ।", "\u0a1c\u0a3c\u0a30"),
        ("\u0a72\u0a3f\u0a39", "ਇਹ"),
        ("\u0a28\u0a70\u0a42", "ਨੂੰ"),
    ],
)
def test_spellings_of_the_same_words_are_one(typed, usual):
    assert comparable(typed) == usual


@pytest.mark.parametrize(
    ("one", "other"), [("má", "mà"), ("ไม่", "ไม้"), ("ਕਰ", "ਕਾਰ"), ("của", "cuả")]
)
def test_tone_marks_and_vowel_signs_count(one, other):
    assert comparable(one) != comparable(other)


def test_only_scoring_of_chinese_simplifies_characters():
    assert normalise("我們") == "我們"
    assert comparable("東京へ") == "東京へ"


def test_tonal_languages_are_scored_by_character_even_with_spaces():
    texts, answers = ["má tôi", "my mother"], ["mà tôi", "my brother"]
    found = scores(texts, answers, language=["Vietnamese", "English"])
    assert found == {"WER/CER": (1 + 1) / (6 + 2), "CER": (1 + 2) / (6 + 9), "WER": 2 / 4}
    assert list(scores(texts, answers, tonality=["tonal"] * 2)) == ["CER", "WER"]
    assert list(scores(texts, answers)) == ["WER", "CER"]


def test_tone_errors_are_counted_apart_from_segment_errors():
    found = scores(["ma1", "ni3 hao3", "ba2"], ["ma2", "li3 hao3", "ba"])
    assert (found["tone error"], found["segment error"]) == (2 / 4, 1 / 9)
    assert scores(["ni3 hao3"], ["ni 3 hao 3"])["tone error"] == 0
    assert "tone error" not in scores(["ma1", "route 66"], ["ma1", "route 66"])


@pytest.mark.parametrize(
    ("capitals", "small"),
    [
        ("İki", "iki"),
        ("Işık IRMAK İLE", "ışık ırmak ile"),
        ("Instagram ÇOK", "instagram çok"),
        ("STRASSE", "straße"),
        ("Η ΟΔΟΣ ΕΙΝΑΙ", "η οδός είναι"),
        ("ΜΑΪΟΥ", "Μαΐου"),
        ("Ì", "i\u0307\u0300"),
        ("ԵՒ", "և"),
    ],
)
def test_letter_case_is_no_error_in_any_language(capitals, small):
    for pair in (capitals, small), (small, capitals):
        said, heard = comparable_pair(*pair)
        assert said == heard


@pytest.mark.parametrize(
    "pair", [("Sık", "sik"), ("Maße", "Masse"), ("Πότε", "ποτέ"), ("ÉL", "el")]
)
def test_words_that_differ_in_more_than_case_stay_apart(pair):
    said, heard = comparable_pair(*pair)
    assert said != heard
