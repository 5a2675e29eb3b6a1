"""``fairtone compare``, as a person at a terminal meets it."""

import html
import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from fairtone.cli import main
from fairtone.corpus.manifest import read_manifest
from fairtone.frontends import LABELS
from fairtone.io.audio import Audio, encode_audio
from signals import RATE_HZ, melody

LOW = encode_audio(melody([(0.1, 1.1, 46)], 1.2, vibrato_cents=30))
HIGH = encode_audio(melody([(0.1, 1.1, 70)], 1.2, vibrato_cents=30))
SILENCE = encode_audio(Audio(np.zeros(RATE_HZ, dtype=np.float32), RATE_HZ))
BLIP = encode_audio(melody([(0, 1, 60)], 0.05))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        for name, data in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)
        monkeypatch.setattr(sys, "argv", ["fairtone", "compare", *files, *options])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_json_keeps_its_keys_and_both_files_of_one_name(run):
    code, out, err = run({"a/take.wav": LOW, "b/take.wav": HIGH}, "--json")
    result = json.loads(out)
    low, high = result["recordings"]
    assert (code, err) == (0, "")
    assert list(result) == ["matched", "frontends", "recordings", "caveats"]
    assert list(result["frontends"]) == list(low["frontends"]) == list(LABELS)
    assert result["frontends"]["mel"]["allocation"] == {
        "low_hz": 80,
        "high_hz": 500,
        "filters": 7,
        "share": 0.175,
    }
    assert result["frontends"]["leaf"]["resolution"][0] == {
        "frequency_hz": 80,
        "spacing_hz": None,
        "deficit": None,
    }
    assert list(low) == ["audio", "duration_s", "pitch", "frontends"]
    assert list(low["pitch"]) == ["low_hz", "median_hz", "high_hz"]
    assert list(low["frontends"]["mel"]) == [
        "filters_in_range",
        "step_semitones",
        "quarter_tone_db",
    ]
    assert [low["audio"], high["audio"]] == ["a/take.wav", "b/take.wav"]
    assert (
        low["frontends"]["mel"]["step_semitones"] > 2 * high["frontends"]["mel"]["step_semitones"]
    )


def test_tables_tell_files_of_one_name_apart(run):
    code, out, _ = run({"a/take.wav": LOW, "b/take.wav": HIGH, "b/[red]x.wav": SILENCE})
    assert code == 0
    assert all(
        text in out for text in ("of a/take.wav", "of b/take.wav", "\n[red]x.wav is silent.")
    )
    assert not re.search(r"\bnan\b|<NA>|None", out, re.IGNORECASE)


def test_matched_gives_every_bank_the_same_count(run):
    result = json.loads(run({"a.wav": BLIP}, "--matched", "--json")[1])
    assert result["matched"] is True
    assert {bank["bands"] for bank in result["frontends"].values()} == {40}


def test_what_cannot_be_computed_is_null(run):
    silent, blip = json.loads(run({"hush.wav": SILENCE, "blip.wav": BLIP}, "--json")[1])[
        "recordings"
    ]
    assert silent["pitch"] is blip["pitch"] is None
    assert {value for bank in silent["frontends"].values() for value in bank.values()} == {None}
    assert blip["frontends"]["mel"]["quarter_tone_db"] > 0


def test_each_bad_file_gets_one_message_and_the_rest_are_compared(run):
    code, out, err = run(
        {"empty.wav": b"", "ok.wav": LOW, "cut.wav": LOW[:9000]}, "gone.wav", "--json"
    )
    assert code == 2
    assert [line.split()[1] for line in err.splitlines()] == ["empty.wav", "cut.wav", "gone.wav"]
    assert [recording["audio"] for recording in json.loads(out)["recordings"]] == ["ok.wav"]


def test_without_a_good_file_there_is_no_result(run):
    assert run({"text.wav": b"hello"}, "--report", "r.html")[:2] == (2, "")
    assert not Path("r.html").exists()


def test_the_report_is_one_offline_file_in_which_names_stay_text(run):
    files = {"<i>a.wav": LOW, "hush.wav": SILENCE, "blip.wav": BLIP, "bad.wav": b"hello"}
    code, out, _ = run(files, "--report", "out/r.html", "--json")
    body = Path("out/r.html").read_text(encoding="utf-8").split("</head><body>")[-1]
    assert (code, len(json.loads(out)["recordings"])) == (2, 3)
    assert [path.name for path in Path("out").iterdir()] == ["r.html"]
    assert body.count("Plotly.newPlot") == 9
    assert not re.search(r"\b(src|href)=|<i>|\\u003ci\\u003e|NA&gt;|>NaN<", body)
    assert all(text in body for text in ("&lt;i&gt;a.wav", "Left out: bad.wav", "by others"))


def codes(out):
    return [caveat["code"] for caveat in json.loads(out)["caveats"]]


def letters(text):
    """Each format escapes and wraps a sentence in its own way."""
    return re.sub(r"\\sharp|\W", "", html.unescape(text))


@pytest.mark.parametrize("suffix", [".html", ".tex", ".md"])
def test_every_output_has_the_same_caveats_and_no_report_has_a_path(run, tmp_path, suffix):
    folder = tmp_path / "clinic records"
    files = {
        str(folder / "whistle.wav"): encode_audio(melody([(0.52, 1.5, 100)], 2)),
        str(folder / "a" / "take.wav"): LOW,
        str(folder / "again" / "a" / "take.wav"): HIGH,
        str(folder / "bad.wav"): b"hello",
    }
    _, out, err = run(files, "--json", "--report", f"r{suffix}")
    assert [code for code in codes(out) if code != "content"] == [
        "unreadable",
        "pitch_range",
        "unmatched",
        "untrained",
    ]
    assert str(folder / "bad.wav") in err
    report, terminal = Path(f"r{suffix}").read_text(encoding="utf-8"), run(files)[1]
    report = report.split("</head><body>")[-1]
    for caveat in json.loads(out)["caveats"]:
        assert letters(caveat["text"]) in letters(terminal)
        assert letters(caveat["text"]) in letters(report)
    assert "a/take.wav (2)" in report
    assert "clinic" not in report
    assert tmp_path.name not in report.replace("\\", "")


def test_speech_gets_a_caveat_and_singing_none(run, corpora):
    spoken = read_manifest(corpora / "speechocean").split("valid").clips[:3]
    speech = Audio(np.concatenate([clip.load_audio().samples for clip in spoken]), RATE_HZ)
    _, out, err = run({"talk.wav": encode_audio(speech), "sung.wav": LOW}, "--matched", "--json")
    assert codes(out) == ["content", "untrained"]
    assert "talk.wav: This sounds like speech" in err


@pytest.mark.parametrize("report", ["take.html", "link.html", "other.wav"])
def test_the_report_never_replaces_a_recording(run, report):
    Path("link.html").symlink_to("take.html")
    Path("other.wav").write_bytes(LOW)
    code, out, err = run({"take.html": LOW}, "--report", report)
    assert (code, out) == (2, "")
    assert "would replace" in err
    assert Path(report).read_bytes() == LOW
