"""``fairtone corpus check`` and ``fairtone corpus synth``."""

import re
import shutil
import sys

import numpy as np
import pytest
import soundfile

from fairtone.cli import main
from fairtone.corpus.check import check_corpus


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fairtone", "corpus", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_a_sound_corpus_passes_with_its_totals(run, choir):
    code, out, err = run("check", choir / "manifest.csv")
    assert (code, err) == (0, "")
    rows = [line.split() for line in out.splitlines()]
    assert ["male", "2", "0.1", "2", "2", "1"] in rows
    assert ["unknown", "1", "0.0", "n/a", "0", "n/a"] in rows
    assert out.endswith("Checked 4 clips: 0 errors, 0 warnings.\n")


def test_every_error_is_reported_in_one_run(run, choir, edit):
    edit("manifest.csv", "dee.wav,test,,,,", "dee.wav,exam,,,,\ngone.wav,test,,,,")
    edit("ann.csv", "60.4", "261.6")
    edit("bob.csv", "0,2,48", "0,2000,48")
    edit("cy.csv", "0.99,0", "9.9,220")
    (choir / "dee.wav").write_bytes((choir / "dee.wav").read_bytes()[:9000])
    code, out, err = run("check", choir)
    assert (code, out.splitlines()[-1]) == (2, "Checked 4 clips: 6 errors, 0 warnings.")
    for message in (
        "manifest.csv, line 6: audio 'gone.wav' does not exist",
        "manifest.csv, line 5: split 'exam'",
        "ann.csv, line 2: pitch_midi '261.6'",
        "bob.csv goes on to 2000.00 s, but bob.wav ends at 3.00 s",
        "cy.csv goes on to 9.90 s",
        "dee.wav is truncated",
    ):
        assert message in err


@pytest.mark.parametrize(("row", "errors"), [("0,3.05,48", 0), ("0,3.2,48", 1), ("3.2,,48", 1)])
def test_notes_may_end_just_after_the_audio(choir, edit, row, errors):
    edit("bob.csv", "0,2,48", row)
    assert len(check_corpus(choir).errors) == errors


def test_warnings_do_not_fail_the_check(run, choir, edit):
    edit("manifest.csv", "test,cy", "test,bob")
    edit("manifest.csv", "dee.wav", "Total,3\ndee.wav")
    edit("ann.csv", "1,2,63.6", "0,2,20")
    edit("bob.csv", "0,2,48\n", "")
    shutil.copy(choir / "bob.wav", choir / "cy.wav")
    soundfile.write(choir / "dee.wav", np.zeros(1600), 16_000)
    code, _, err = run("check", choir)
    assert code == 0
    for message in (
        "speaker 'bob' is in train and test",
        "line 5: left out",
        r"ann.csv has G♯0 \(MIDI 20\)",
        "ann.csv has two notes that start at 0.00 s",
        "bob.csv has no notes",
        "cy.wav has the same sound as bob.wav",
        "dee.wav is silent",
    ):
        assert re.search(f"^Warning: .*{message}", err, re.M)


def test_a_manifest_with_no_file_left_still_lists_them(run, choir, edit):
    edit("manifest.csv", ".wav", ".mp3")
    code, out, err = run("check", choir)
    assert (code, err.count("does not exist")) == (2, 4)
    assert out == "Checked 0 clips: 4 errors, 0 warnings.\n"


def test_a_misspelt_column_or_path_exits_with_2(run, choir):
    code, _, err = run("check", choir, "--by", "gendre")
    assert (code, "Did you mean 'gender'?" in err) == (2, True)
    code, _, err = run("check", choir / "nothing.csv")
    assert (code, "nothing.csv cannot be read" in err) == (2, True)


def test_synth_writes_a_marked_corpus_that_passes_and_replaces_nothing(run, tmp_path):
    options = "--out", tmp_path / "made", "--speakers", 2, "--clips-per-speaker", 1
    code, manifest, _ = run("synth", *options)
    assert code == 0
    code, out, _ = run("check", manifest.strip())
    assert code == 0
    assert "This corpus is synthetic." in out
    assert "Checked 2 clips: 0 errors, 0 warnings." in out
    code, _, err = run("synth", *options)
    assert (code, "already exists" in err) == (2, True)
