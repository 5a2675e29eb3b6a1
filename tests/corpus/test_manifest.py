import shutil

import numpy as np
import pandas as pd
import pytest

from fairtone.corpus.manifest import files_stamp, read_manifest
from fairtone.corpus.more_columns import MoreColumns
from fairtone.corpus.statistics import Survey, group_totals
from fairtone.errors import InputError


def test_clips_have_the_labels_that_their_rows_name(choir):
    corpus = read_manifest(choir)
    assert [(clip.notes, clip.f0) for clip in corpus.split("test").clips] == [
        (None, choir / "cy.csv"),
        (None, None),
    ]
    assert (corpus.attributes, corpus.splits) == (["gender"], ["train", "test"])
    assert corpus.groupings == ["gender", "speaker", "split"]
    assert not corpus.is_synthetic


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (",", ";"),
        ("audio,split", "Our choir\n\nAudio, SPLIT "),
        ("train,ann", "Training,ann"),
        ("test,cy", "ｔｅｓｔ.,cy"),
        ("cy.csv,male", "cy.csv, Male"),
        ("bob.csv", ".\\bob.csv"),
    ],
)
def test_saved_forms_give_the_same_corpus(choir, edit, old, new):
    clean = read_manifest(choir)
    edit("manifest.csv", old, new)
    corpus = read_manifest(choir)
    assert corpus.clips == clean.clips
    assert corpus.rows.drop(columns="notes").equals(clean.rows.drop(columns="notes"))


def test_accents_are_found_however_the_disk_stores_them(choir, edit):
    (choir / "dee.wav").rename(choir / "Jose\N{COMBINING ACUTE ACCENT}.wav")
    edit("manifest.csv", "dee.wav", "José.wav")
    assert read_manifest(choir).clips[-1].audio.is_file()


def test_rows_left_out_are_remarked_on_in_every_split(choir, edit):
    edit("manifest.csv", "dee.wav", "Total,,3\ndee.wav")
    (remark,) = read_manifest(choir).split("test").remarks
    assert "manifest.csv, line 5: left out" in remark


@pytest.mark.parametrize("mark", ["yes", "Yes", "TRUE"])
def test_synthetic_mark_survives_a_spreadsheet(choir, mark):
    (choir / "manifest.csv").write_text(f"audio,synthetic\nann.wav,{mark}\n")
    assert read_manifest(choir).is_synthetic


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("audio,", "file,", "has no 'audio' column"),
        ("bob.wav", "", "line 3: audio '' is empty"),
        ("bob.wav", "rob.wav", "line 3: audio 'rob.wav' does not exist"),
        ("bob.csv", "rob.csv", "line 3: notes 'rob.csv' does not exist"),
        ("bob.wav", "ann.wav", "line 3: audio 'ann.wav' is listed twice"),
        ("test,cy", "exam,cy", "line 4: split 'exam' is no split"),
        (".wav", ".mp3", "line 5: audio 'dee.mp3' does not exist"),
    ],
)
def test_faults_are_named_with_their_line(choir, edit, old, new, message):
    edit("manifest.csv", old, new)
    with pytest.raises(InputError, match=f"manifest.csv.*{message}"):
        read_manifest(choir)


@pytest.mark.parametrize("path", ["~no-such-user-here/manifest.csv", "x" * 5000])
def test_odd_paths_get_a_message(path):
    with pytest.raises(InputError, match="cannot be read"):
        read_manifest(path)


def test_stamp_follows_the_files(choir, edit):
    files = read_manifest(choir).files
    first = files_stamp(files)
    assert files_stamp(files) == first
    edit("bob.csv", "48", "48.5")
    second = files_stamp(files)
    (choir / "dee.wav").unlink()
    assert len({first, second, files_stamp(files)}) == 3


@pytest.mark.parametrize("header", ["speaker_id", "client_id", "Singer", "Spk ID"])
def test_speakers_under_another_name_are_speakers(choir, header, tmp_path, fairtone_command):
    rows = pd.DataFrame({"speaker": np.repeat(["aB", "Ab", "c", "d", "e", "f"], 3)})
    rows = rows.assign(audio=[f"{row}.wav" for row in rows.index], accent=list("xyz") * 6)
    for name in rows["audio"]:
        shutil.copy(choir / "dee.wav", choir / name)

    def results(column):
        rows.rename(columns={"speaker": column}).to_csv(choir / "manifest.csv", index=False)
        assert fairtone_command("corpus", "split", choir, "--out", tmp_path / column)[0] == 0
        corpus = read_manifest(tmp_path / column)
        assert list(corpus.rows[corpus.column(column)]) == list(rows["speaker"])
        assert corpus.groupings[0] == "accent"
        totals = group_totals(read_manifest(choir), "accent", Survey({}, {}))
        assert list(totals["Speakers"]) == [6, 6, 6]
        return corpus.rows[["speaker", "split"]]

    renamed = results(header)
    assert renamed.groupby("speaker")["split"].nunique().max() == 1
    assert renamed.equals(results("speaker"))


def test_a_speaker_column_counts_before_other_names_unless_it_is_empty(choir):
    for speaker, expected in (("ann", "ann"), ("", "A7")):
        (choir / "manifest.csv").write_text(f"audio,singer,speaker\nann.wav,A7,{speaker}\n")
        assert list(read_manifest(choir).rows["speaker"]) == [expected]


def test_speakers_may_come_from_a_further_table(choir):
    (choir / "manifest.csv").write_text("audio\nann.wav\nbob.wav\n")
    singers = pd.DataFrame({"audio": ["bob.wav", "ann.wav"], "Singer": ["x", "X"]})
    corpus = MoreColumns.given(singers).added_to_corpus(read_manifest(choir))
    assert list(corpus.rows["speaker"]) == list(corpus.rows["singer"]) == ["X", "x"]
