"""What the bundled model must do, on synthetic signals whose right answer is beyond doubt."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from scipy import signal

import fairtone
from fairtone import Audio
from fairtone.io.notes.files import read_notes
from fairtone.models.folders import DEFAULT_MODEL, SOLO_MODEL
from fairtone.models.transcription.transcriber import load_transcriber
from signals import RATE_HZ, TUNE, encoded, melody


def assert_notes(notes, expected, onset_tolerance_s=0.05):
    onset_s, _, pitch_midi = np.array(expected).T
    assert len(notes) == len(expected), notes.to_dataframe()
    np.testing.assert_allclose(notes.onset_s, onset_s, atol=onset_tolerance_s)
    np.testing.assert_allclose(notes.pitch_midi, pitch_midi, atol=0.25)


@pytest.mark.parametrize("pitch_midi", [40, 52, 64, 76, 84])
def test_a_held_note_with_wide_vibrato_stays_one(pitch_midi):
    held = [(0.4, 5.4, pitch_midi)]
    notes = fairtone.transcribe(melody(held, 6, vibrato_cents=70))
    assert_notes(notes, held)
    assert notes.offset_s[0] == pytest.approx(5.4, abs=0.06)


@pytest.mark.parametrize("pitch_midi", [43, 57, 72])
def test_repeated_notes_split(pitch_midi):
    repeats = [(0.3 + 0.45 * beat, 0.69 + 0.45 * beat, pitch_midi) for beat in range(5)]
    assert_notes(fairtone.transcribe(melody(repeats, 3)), repeats)


@pytest.mark.parametrize("pitch_midi", [43, 57, 72])
def test_a_legato_semitone_splits(pitch_midi):
    steps = [(0.3, 1.0, pitch_midi), (1.0, 1.7, pitch_midi + 1), (1.7, 2.4, pitch_midi)]
    assert_notes(fairtone.transcribe(melody(steps, 3)), steps)


@pytest.mark.parametrize("model", [SOLO_MODEL, DEFAULT_MODEL])
@pytest.mark.parametrize("vibrato_cents", [0, 50])
def test_an_octave_leap_is_not_smoothed_away(model, vibrato_cents):
    leap = [(0.3, 1.3, 50), (1.3, 1.55, 62), (1.55, 2.6, 50)]
    assert_notes(fairtone.transcribe(melody(leap, 3, vibrato_cents=vibrato_cents), model), leap)


@pytest.mark.parametrize("pitch_midi", [33, 40, 52, 60.5, 84, 91])
@pytest.mark.parametrize("first_harmonic", [1, 2])
def test_no_octave_error_with_or_without_the_fundamental(pitch_midi, first_harmonic):
    held = [(0.4, 1.6, pitch_midi)]
    sung = melody(held, 2, vibrato_cents=20, first_harmonic=first_harmonic)
    assert_notes(fairtone.transcribe(sung), held)


@pytest.mark.parametrize("pitch_midi", [40, 84])
def test_no_octave_error_through_a_telephone(pitch_midi):
    held = [(0.4, 1.6, pitch_midi)]
    band = signal.butter(6, (300, 3400), "bandpass", fs=RATE_HZ, output="sos")
    samples = signal.sosfilt(band, melody(held, 2, vibrato_cents=20).samples)
    assert_notes(fairtone.transcribe(Audio(samples, RATE_HZ)), held)


@pytest.mark.parametrize("sample_count", [0, 1, 399, 80_000])
@pytest.mark.parametrize("offset", [0, 0.3])
def test_silence_gives_no_notes_and_no_nan(sample_count, offset):
    silence = Audio(np.full(sample_count, offset, dtype=np.float32), RATE_HZ)
    frames = load_transcriber().frames(silence)
    assert all(np.isfinite(values).all() for values in vars(frames).values() if values is not None)
    assert len(fairtone.transcribe(silence)) == len(frames.pitch_track.voiced_midi) == 0


@pytest.mark.parametrize("pole", [0, 0.9, 0.995], ids=["white", "dull", "rumble"])
def test_steady_noise_gives_no_notes(pole):
    noise = signal.lfilter([0.01], [1, -pole], np.random.default_rng(0).normal(size=20 * RATE_HZ))
    assert len(fairtone.transcribe(Audio(noise, RATE_HZ))) == 0


def test_gain_stereo_and_other_files_change_nothing():
    sung = melody(TUNE, 3)
    first = fairtone.transcribe(sung)
    assert_notes(first, TUNE)
    assert ((first.confidence > 0.5) & (first.confidence <= 1)).all()
    fairtone.transcribe(melody([(0.1, 9, 80)], 10))
    one_sided = encoded(np.stack([sung.samples, 0 * sung.samples]), "wav", "pcm_f32le", RATE_HZ)
    for same in (sung, Audio(sung.samples / 100, RATE_HZ), one_sided):
        again = fairtone.transcribe(same).to_dataframe()
        np.testing.assert_allclose(again, first.to_dataframe(), atol=1e-3)


def test_another_sample_rate_gives_the_same_notes():
    assert_notes(fairtone.transcribe(melody(TUNE, 3, rate_hz=44_100)), TUNE)


def test_a_note_across_chunks_and_from_end_to_end_stays_one():
    notes = fairtone.transcribe(melody([(-1, 40, 55)], 32, vibrato_cents=30))
    assert_notes(notes, [(0, 32, 55)])
    assert notes.offset_s[0] == pytest.approx(32, abs=0.05)


def test_onsets_in_the_tenth_minute_are_within_20_ms(tmp_path):
    # The phrase's length is no multiple of the hop, so its onsets meet every phase of the grid.
    phrase = melody(TUNE, 3.007)
    notes = fairtone.transcribe(Audio(np.tile(phrase.samples, 200), RATE_HZ))
    expected = [np.add(note, (n * 3.007, n * 3.007, 0)) for n in range(200) for note in TUNE]
    for name in ("long.csv", "long.mid"):
        notes.save(tmp_path / name)
        assert_notes(read_notes(tmp_path / name), expected, onset_tolerance_s=0.02)


def test_a_quick_run_of_notes_is_kept():
    run = [(0.3 + 0.14 * n, 0.44 + 0.14 * n, 60 + step) for n, step in enumerate([0, 2, 4, 5, 7])]
    assert_notes(fairtone.transcribe(melody(run, 2)), run)


@pytest.mark.skipif(sys.platform != "linux", reason="Peak memory is read from /proc.")
def test_ten_unbroken_minutes_take_little_more_memory_than_half_of_one():
    script = """
import numpy, fairtone
tone = numpy.tile(numpy.sin(numpy.arange(80, dtype="f4") * numpy.pi / 40), 200 * 600)
for samples in (tone[:480_000], tone):
    assert len(fairtone.transcribe(fairtone.Audio(samples, 16_000))) == 1
    print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""
    short_kb, long_kb = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert long_kb - short_kb < 150_000


def test_several_cores_give_the_same_notes_and_keep_their_number():
    sung, before = Audio(np.tile(melody(TUNE, 3).samples, 8), RATE_HZ), torch.get_num_threads()
    try:
        notes = []
        for threads in 1, 2:
            torch.set_num_threads(threads)
            notes.append(fairtone.transcribe(sung).to_dataframe())
        with ThreadPoolExecutor(1) as fresh:
            assert torch.get_num_threads() == fresh.submit(torch.get_num_threads).result() == 2
    finally:
        torch.set_num_threads(before)
    np.testing.assert_allclose(*notes, atol=1e-4)
