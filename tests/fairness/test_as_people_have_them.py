"""Results that come in several files, with no glue code."""

import json

import jiwer
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

import fairtone
from fairtone import InputError
from fairtone.auditing.guesses import guess_roles
from fairtone.io.tables import read_table
from fairtone.tasks.spelling import normalise

HEARD = pd.DataFrame({"path": ["out/a.wav", "out/b.wav", "out/c.wav"], "heard": ["x", "y", "z"]})
SAID = pd.DataFrame({"Path": ["a.mp3", "b.mp3"], "Said": ["x", "x"], "Gender": ["f", "m"]})


@pytest.fixture(scope="session")
def outputs(corpora):
    if not (folder := corpora.parent / "outputs").is_dir():
        pytest.skip("needs published outputs, in the folder 'outputs' beside the corpora")
    return folder


@pytest.mark.parametrize("version", ["0.5.1", "0.7.3"])
def test_artie_is_audited_by_one_command(fairtone_command, outputs, version):
    heard = outputs / "artie" / f"deepspeech-{version}.tsv"
    said = outputs / "artie" / "artie-bias-corpus.tsv"
    options = "--by accent --reference sentence --hypothesis prediction --speaker client_id"
    code, out, messages = fairtone_command(
        "gaps", heard, "--metadata", said, *options.split(), "--missing", "NA", "--json"
    )
    assert (code, "1,712 of 1,712 rows matched" in messages) == (0, True)
    tables = [pd.read_csv(p, sep="\t", quoting=3, keep_default_na=False) for p in (heard, said)]
    first, second = (table.assign(path=table["path"].str[:-4]) for table in tables)
    found = json.loads(out)["metrics"]["WER"]
    for accent, clips in first.merge(second).query("accent != 'NA'").groupby("accent"):
        texts = (list(map(normalise, clips[name])) for name in ("sentence", "prediction"))
        assert found["groups"][accent]["score"] == pytest.approx(jiwer.wer(*texts), abs=0.002)
    assert ("indian", "us") in [(gap["worse"], gap["better"]) for gap in found["established_gaps"]]


def test_tau_is_audited_by_one_command(fairtone_command, outputs):
    table = outputs / "tau" / "audio_only.tsv"
    options = "--by city --label scene_label --prediction scene_pred --speaker location --json"
    pattern = "aid={scene}-{city}-{location}-{clip}"
    code, out, _ = fairtone_command("gaps", table, "--extract", pattern, *options.split())
    groups, clips = json.loads(out)["metrics"]["accuracy"]["groups"], pd.read_csv(table, sep="\t")
    assert (code, sum(group["speakers"] for group in groups.values())) == (0, 126)
    for city, own in clips.groupby(clips["aid"].str.split("-").str[1]):
        expected = accuracy_score(own["scene_label"], own["scene_pred"])
        assert groups[city]["score"] == pytest.approx(expected)


def test_a_row_with_no_match_is_left_out_and_not_counted_as_errors():
    result = fairtone.gaps(HEARD, "Gender", reference="Said", hypothesis="heard", metadata=SAID)
    assert result.metrics["WER"].overall == 0.5
    assert "2 of 3 rows matched" in result.remarks[0]


def test_a_speaker_from_an_id_finds_its_row_however_a_spreadsheet_wrote_it():
    scores = pd.DataFrame({"id": ["007_a.wav", "007_b.wav", "012_a.wav"], "f1": [1, 0.5, 0.25]})
    people = pd.DataFrame({"speaker": [7, 12], "age": ["young", "old"]})
    for extract in "id={speaker}_{}", {"id": r"(?P<speaker>\d+)_"}, r"speaker=^(\d+)":
        found = fairtone.gaps(scores, "age", "f1", metadata=people, extract=extract).metrics["f1"]
        assert (found.gap, found.groups["young"].speakers) == (0.5, 1)


def test_folders_count_where_names_alone_are_ambiguous():
    scores = pd.DataFrame({"file": ["est/man1/a.csv", "est/woman1/a.csv"], "f1": [0.5, 1]})
    people = pd.DataFrame({"file": ["wav/woman1/a.wav", "wav/man1/a.wav"], "gender": ["f", "m"]})
    assert fairtone.gaps(scores, "gender", "f1", metadata=people).metrics["f1"].signed_gap == -0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metadata": SAID.rename(columns={"Path": "where"})}, "shares no column"),
        ({"metadata": SAID.assign(Path=["q", "r"])}, "No row of"),
        ({"metadata": SAID.assign(Path="a.mp3")}, "rows that differ for path 'a.mp3'"),
        ({"extract": "path={a}-{b}"}, "fits no value of 'path'"),
        ({"extract": "path=(?P<a>"}, "Cannot read the pattern"),
        ({"extract": "path"}, "names no column to make"),
        ({"extract": "path={heard}"}, "already has a column"),
    ],
)
def test_bad_metadata_and_patterns_get_a_message(options, message):
    with pytest.raises(InputError, match=message):
        fairtone.gaps(HEARD, "Gender", reference="Said", hypothesis="heard", **options)


@pytest.mark.parametrize(
    ("header", "roles"),
    [
        ("Reference text,ASR output", {"reference": "reference_text", "hypothesis": "asr_output"}),
        ("scene_label,scene_pred", {"label": "scene_label", "prediction": "scene_pred"}),
        ("Speaker ID,Note F1", {"speaker": "speaker_id", "score": "note_f1"}),
        ("sample_rate,duration", {}),
    ],
)
def test_headers_are_proposed_and_a_column_of_any_numbers_is_not(header, roles):
    guessed = guess_roles(read_table(f"gender,{header}\nf,1,2\nm,3,4\n".encode(), [], name="a"))
    assert {role: name for role, name in guessed.roles.items() if name} == roles


def test_a_csv_of_systems_has_a_column_for_each_system_and_metric():
    table = pd.DataFrame({"clip": [*"abab"], "g": [*"xyxy"], "model": [*"ppqq"], "f1": 0.5})
    groups = fairtone.gaps(table, "g", "f1", system="model").by_group
    assert (set(groups["metric"]), set(groups["system"])) == ({"f1"}, {"p", "q"})


def test_capitals_cost_nothing_in_any_language():
    table = pd.DataFrame({"said": ["İki IRMAK", "STRASSE"], "heard": ["iki ırmak", "straße"]})
    result = fairtone.gaps(table.assign(g=[*"ab"]), "g", reference="said", hypothesis="heard")
    assert (result.metrics["WER"].overall, result.metrics["CER"].overall) == (0, 0)


def test_a_report_has_a_method_that_can_be_quoted(tmp_path):
    result = fairtone.gaps(HEARD, "Gender", reference="Said", hypothesis="heard", metadata=SAID)
    result.report(tmp_path / "a.html")
    text = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "to compare WER on 2 clips between the groups of Gender" in text
