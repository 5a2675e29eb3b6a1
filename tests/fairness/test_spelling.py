"""No spelling of the same words is an error, and every other difference is."""

import subprocess
import sys

import jiwer
import numpy as np
import pandas as pd
import pytest

import fairtone
from fairtone.errors import InputError


def metrics(references, hypotheses, language=None, **options):
    table = pd.DataFrame({"group": "a", "ref": references, "hyp": hypotheses})
    if language is not None:
        table["Language"] = language
    result = fairtone.gaps(table, "group", reference="ref", hypothesis="hyp", **options)
    return {name: found.overall for name, found in result.metrics.items()}


def lead(reference, hypothesis, language=None, **options):
    return next(iter(metrics([reference], [hypothesis], language, **options).values()))


SAME = [
    ("zero point five", ".5", None),
    ("3.50", "3.5", None),
    ("a b", "♪ a (upbeat music) *coughs* b ♪", None),
    ("a !SIL b", "a b", None),
    ("TWO ONE SIX ONE", "2, 1, 6, 1.", None),
    ("TWO ONE SIX ONE", "2161", None),
    ("TWO ONE SIX ONE", "2,1,6,1", None),
    ("one five one one", "1.5.1.1.", None),
    ("five seven one three", "5-7-1-3", None),
    ("2 1 6 1", "2161", None),
    ("two thousand one hundred and sixty-one", "2161", None),
    ("in nineteen eighty four", "in 1984", None),
    ("nineteen oh five", "1905", None),
    ("room four oh seven", "room 407", None),
    ("zero zero seven", "007", None),
    ("the twenty-first of may", "the 21st of May", None),
    ("may twenty first", "May 21", None),
    ("may 21st", "May 21", None),
    ("a thousand miles", "1,000 miles", None),
    ("1000", "1,000", None),
    ("fifteen hundred", "1,500", None),
    ("three point five", "3.5", None),
    ("point five", "0.5", None),
    ("a hundred and five", "105", None),
    ("the eighties", "the 80s", None),
    ("one hundred one zero zero", "100 100", None),
    ("seven or 8", "7 or eight", None),
    ("hundertfünf Tage", "105 Tage", "German"),
    ("drei Komma fünf", "3,5", "de"),
    ("tausend", "1.000", "deu"),
    ("le premier mai", "le 1er mai", "fr-FR"),
    ("deux mille cinq cents euros", "2\u202f500 euros", "fr"),
    ("septante", "70", "fr"),
    ("veintiuna casas", "21 casas", "es"),
    ("hai mươi mốt", "21", "vie"),
    ("هفت روز", "۷ روز", "fa"),
    ("二零一九年有两个", "2019年有2个", None),
    ("兩千人", "2000人", "zh-HK"),
    ("三人で行きます", "3人で行きます", None),
    ("มีเจ็ดคน", "มี 7 คน", "Thai"),
    ("我买了 iphone seven 和三本书", "我买了iPhone 7和3本书", "Mandarin"),
    ("we <unk> walked [noise] {BREATH} home", "(laughs) We walked home. [BLANK_AUDIO]", None),
    ("it 's late we don 't and do n't i ' m", "It´s late, we don’t and don't. I'm", None),
    ("l' eau d 'abord", "L'eau d'abord", None),
    ("he said 'stop' to the dogs' owner", "he said stop to the dogs owner", None),
    ("she wrote 'that is all' and left", "she wrote that is all and left", None),
    ("a < b and c > d (or so)", "a < b and c > d or so", None),
    ("يك كتاب خيلى خـوب", "یک کتاب خیلی خوب", None),
    ("şi ţara", "și țara", None),
    ("അവന്\u200d", "അവൻ", None),
    ("send the 会议 记录 today", "send the会议记录today", None),
]


@pytest.mark.parametrize(("one", "other", "language"), SAME)
def test_two_spellings_of_the_same_words_have_no_errors(one, other, language):
    found = metrics([one, other], [other, one], language)
    assert set(found.values()) - {None} == {0}


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        ("seven", "8", None),
        ("five", ".5", None),
        ("seventeen", "7", None),
        ("twenty one", "21st", None),
        ("twelve", "21", None),
        ("three five", "3.5", None),
        ("35", "3.5", None),
        ("seven", "007", None),
        ("one zero zero zero", "1,000", None),
        ("one thousand", "1.000", "en"),
        ("to", "2", None),
        ("a", "1", None),
        ("seven", "seventh", None),
        ("two one", "twenty one", None),
        ("seven", "7", "de"),
        ("一九五年", "1905年", "zh"),
        ("ni three", "ni3", None),
        ("على", "علي", "ar"),
    ],
)
def test_other_readings_are_errors(one, other, language):
    assert lead(one, other, language) > 0 and lead(other, one, language) > 0


def test_a_wrong_digit_costs_the_same_however_it_is_written():
    hypotheses = "two one six two", "2, 1, 6, 2", "2162"
    found = [metrics(["two one six one"], [text]) for text in hypotheses]
    assert found == [{"WER": 1 / 4, "CER": 3 / 15}] * 3


def test_digits_for_words_never_cost_more_than_the_words():
    rng = np.random.default_rng(0)
    names = np.array(["zero", "one", "two", "three", "four", "five", "cat"])
    digits = np.array([*"012345", "cat"])
    draws = [rng.integers(7, size=rng.integers(1, 8)) for _ in range(400)]
    references = [" ".join(names[draw]) for draw in draws[:200]]
    in_words, in_digits = ([" ".join(s[draw]) for draw in draws[200:]] for s in (names, digits))
    assert metrics(references, in_digits, "en")["WER"] == jiwer.wer(references, in_words)


@pytest.mark.parametrize("language", ["Yoruba", None])
def test_numerals_with_no_readings_are_also_left_out(language):
    references = ["mo ra iwe meje loni", "o ni 3 omo", "ile 5 ni"]
    found = metrics(references, ["mo ri iwe 7 loni", "o ni meta omo", "ile 6 ni"], language)
    assert (found["WER"], found["WER without numerals"]) == (4 / 12, 2 / 12)


def test_mixed_chinese_and_english_counts_characters_and_words():
    assert lead("我想买一个 new phone", "我想卖一个 new fone", "zh") == 2 / 7
    found = metrics(["我想买 phone", "天气好"], ["我想买 fone", "天汽好"])
    assert (found["WER/CER"], found["WER"], found["CER"]) == (2 / 7, 1 / 4, 3 / 11)


def test_raw_text_is_jiwer():
    references = [one for one, _, _ in SAME if one.isascii()]
    hypotheses = [other for one, other, _ in SAME if one.isascii()]
    assert metrics(references, hypotheses, raw_text=True) == pytest.approx(
        {"WER": jiwer.wer(references, hypotheses), "CER": jiwer.cer(references, hypotheses)}
    )


def test_whisper_s_normaliser_gives_what_transformers_gives():
    from transformers.models.whisper import english_normalizer as whisper

    references = ["Mr. Grey won't pay twenty dollars", "two one six one", "the colour, um, red"]
    hypotheses = ["mister gray will not pay $20", "2, 1, 6, 1", "the color read"]
    normaliser = whisper.EnglishTextNormalizer({"grey": "gray", "colour": "color"})
    expected = jiwer.wer(list(map(normaliser, references)), list(map(normaliser, hypotheses)))
    assert metrics(references, hypotheses, normaliser="whisper")["WER"] == expected == 5 / 10
    assert lead("Schön, um acht!", "schon um acht", "de", normaliser="whisper") == 1 / 3


def test_a_function_takes_the_place_of_the_rules():
    assert lead("Seven cats, ok", "7 CATS, OK", normaliser=str.lower) == 1 / 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normaliser": "wisper"}, "no normaliser 'wisper'"),
        ({"normaliser": len}, "returned"),
        ({"normaliser": int}, "raised ValueError"),
        ({"normaliser": "whisper", "raw_text": True}, "Raw text"),
    ],
)
def test_a_normaliser_that_cannot_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        lead("a", "b", **options)


def test_scoring_text_loads_no_torch():
    program = """
import sys, pandas, fairtone
table = pandas.DataFrame({"language": ["English"], "a": "seven", "b": "7"})
for normaliser in None, "whisper":
    fairtone.gaps(table, "language", reference="a", hypothesis="b", normaliser=normaliser)
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_perfect_recogniser_that_writes_digits_has_no_gap(corpora):
    table = pd.read_csv(corpora.parent / "inputs" / "digits.csv")
    found = fairtone.gaps(table, "age_group", reference="text", hypothesis="hyp").metrics
    assert {name: (m.overall, m.gap) for name, m in found.items()} == {
        "WER": (0, 0),
        "CER": (0, 0),
    }
