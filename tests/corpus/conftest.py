import numpy as np
import pytest

from fairtone.io.audio import Audio, encode_audio

NOTES_HEADER = "onset_s,offset_s,pitch_midi\n"


def _tone(duration_s, frequency_hz):
    time_s = np.arange(round(duration_s * 16_000)) / 16_000
    samples = 0.3 * np.sin(2 * np.pi * frequency_hz * time_s)
    return encode_audio(Audio(samples.astype(np.float32), 16_000))


@pytest.fixture
def choir(tmp_path):
    """A partly labelled corpus, small enough to work out by hand. Returns its folder.

    Women sing MIDI 60 for 1 s and 64 for 3 s; men sing 48 for 2 s and 60 for 0.5 s.
    """
    folder = tmp_path / "choir"
    folder.mkdir()
    for number, (stem, duration_s) in enumerate({"ann": 6, "bob": 3, "cy": 3, "dee": 1.5}.items()):
        (folder / f"{stem}.wav").write_bytes(_tone(duration_s, 200 + 10 * number))
    (folder / "ann.csv").write_text(NOTES_HEADER + "0,1,60.4\n1,2,63.6\n2,4,64\n")
    (folder / "bob.csv").write_text(NOTES_HEADER + "0,2,48\n")
    frames = [f"{frame / 100},{261.6 if frame < 50 else 0}\n" for frame in range(100)]
    (folder / "cy.csv").write_text("time_s,f0_hz\n" + "".join(frames))
    (folder / "manifest.csv").write_text(
        "audio,split,speaker,notes,f0,gender\n"
        "ann.wav,train,ann,ann.csv,,female\n"
        "bob.wav,train,bob,bob.csv,,male\n"
        "cy.wav,test,cy,,cy.csv,male\n"
        "dee.wav,test,,,,\n"
    )
    return folder


@pytest.fixture
def edit(choir):
    """Replace text in one of the choir's files."""

    def edit(name, old, new):
        text = (choir / name).read_text(encoding="utf-8")
        assert old in text
        (choir / name).write_text(text.replace(old, new), encoding="utf-8")

    return edit
