"""Render random band arrangements with FluidSynth, as a synthetic corpus of backing tracks.

The instruments are sampled ones from General MIDI sound fonts. No choir or voice is among them.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
import pandas as pd
import soundfile

from fairtone.corpus.writing import write_manifest
from fairtone.io.audio import load_audio

TRACK_S, PAUSE_S, TRACKS_AT_ONCE = 10, 1, 50
BEATS = 28
SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10))
# General MIDI programs, counted from 0.
BASSES = (*range(32, 40), 0, 42, 43, 58)
PLUCKED = (0, 0, 0, 1, 2, 4, 4, 5, 6, 7, 8, 11, 12, 15, 24, 24, 25, 25, 25, *range(26, 31), 45, 46)
HELD = (*range(16, 24), 29, 30, 44, 48, 48, 48, 49, 49, 50, 51, 61, 62, 63, 88, 89, 90, 92, 95)
LEADS = (*PLUCKED, 21, 22, *range(40, 43), 48, *range(56, 61), *range(64, 85), *range(104, 112))
DRUM_CHANNEL, KICKS, SNARES = 9, (35, 36), (37, 38, 39, 40)
CYMBALS, FILLS = (42, 42, 44, 46, 51, 54, 69, 70), (41, 45, 47, 48, 49, 56, 60, 62, 63, 64, 75, 81)
VOLUME, REVERB, CHORUS, SOUND_OFF, MODULATION = 7, 91, 93, 120, 1


class Note(NamedTuple):
    beat: float
    beats: float
    pitch: int


class Song:
    """A key and a chord for each half bar, which every part follows."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.key, self.scale = rng, rng.integers(12), SCALES[rng.integers(2)]
        roots = rng.choice([0, 0, 1, 2, 3, 3, 4, 4, 5, 5], BEATS)
        self.roots = roots.repeat(rng.choice([2, 4, 4, 8]))

    def pitch(self, degree: int) -> int:
        return int(self.key + 12 * (degree // 7) + self.scale[degree % 7])

    def chord(self, beat: float, lowest: int, size: int) -> list[int]:
        pitches = (self.pitch(self.roots[int(beat)] + 2 * third) for third in range(size))
        return sorted(lowest + (pitch - lowest) % 12 for pitch in pitches)

    def rhythm(self, step: float, density: float) -> Iterator[tuple[float, float]]:
        """Repeat a random bar, as the start and the length of each note in beats."""
        bar = np.flatnonzero(np.append(True, self.rng.random(int(4 / step) - 1) < density)) * step
        starts = (np.arange(0, BEATS, 4)[:, None] + bar).ravel()
        yield from zip(starts, np.diff(starts, append=BEATS), strict=True)

    def bass(self) -> Iterator[Note]:
        lowest, held = int(self.rng.integers(26, 38)), self.rng.uniform(0.6, 1)
        for beat, beats in self.rhythm(0.5, self.rng.uniform(0, 0.9)):
            root = self.chord(beat, lowest, 1)[0]
            yield Note(beat, beats * held, root + self.rng.choice([0, 0, 0, 0, 0, 7, 12]))

    def chords(self, density: float) -> Iterator[Note]:
        lowest, size = int(self.rng.integers(43, 72)), int(self.rng.integers(2, 5))
        strum, held = self.rng.choice([0, 0.03]), self.rng.choice([1, self.rng.uniform(0.3, 1)])
        for beat, beats in self.rhythm(self.rng.choice([0.25, 0.5, 1]), density):
            pitches = self.chord(beat, lowest, size)
            for number, pitch in enumerate([*pitches, pitches[0] + 12]):
                yield Note(beat + number * strum, beats * held, pitch)

    def arpeggio(self) -> Iterator[Note]:
        lowest, ringing = int(self.rng.integers(40, 70)), self.rng.uniform(1, 4)
        for beat, beats in self.rhythm(self.rng.choice([0.25, 0.5, 0.5]), 0.85):
            pitch = self.rng.choice(self.chord(beat, lowest, 3)) + self.rng.choice([0, 0, 12])
            yield Note(beat, beats * ringing, pitch)

    def melody(self) -> Iterator[Note]:
        beat, degree = 0.0, int(self.rng.integers(28, 46))
        while beat < BEATS:
            beats = self.rng.choice([0.25, 0.5, 0.5, 1, 1, 1.5, 2, 4])
            degree = int(np.clip(degree + self.rng.integers(-2, 3), 24, 50))
            if self.rng.random() < 0.85:
                yield Note(beat, beats * 0.97, self.pitch(degree))
            beat += beats

    def drums(self) -> Iterator[Note]:
        for sounds, step, density, delay in (
            (KICKS, 0.5, 0.3, 0),
            (SNARES, 2, 1, 1),
            (CYMBALS, self.rng.choice([0.25, 0.5, 1]), 0.9, 0),
        ):
            sound = self.rng.choice(sounds)
            yield from (Note(beat + delay, 0.2, sound) for beat, _ in self.rhythm(step, density))
        for beat, _ in self.rhythm(0.25, self.rng.uniform(0, 0.3)):
            yield Note(beat, 0.2, self.rng.choice(FILLS))

    def parts(self) -> Iterator[tuple[int, tuple[int, ...], Iterator[Note]]]:
        """Yield each part's channel, the programs that may play it, and its notes."""
        rng = self.rng
        is_strummed = rng.random() < 0.55
        yield 0, PLUCKED, self.chords(rng.uniform(0, 0.8)) if is_strummed else self.arpeggio()
        for channel, chance, programs, notes in (
            (1, 0.75, BASSES, self.bass()),
            (2, 0.55, HELD, self.chords(rng.choice([0, 0, 0.2]))),
            (3, 0.3, PLUCKED, self.arpeggio()),
            (4, 0.5, LEADS, self.melody()),
            (DRUM_CHANNEL, 0.65, (0, 8, 16, 24, 25, 32, 40), self.drums()),
        ):
            if rng.random() < chance:
                yield channel, programs, notes


def events(rng: np.random.Generator) -> Iterator[tuple[float, mido.Message]]:
    """Yield one track's messages, each with its time in seconds."""
    beat_s = rng.uniform(TRACK_S / BEATS, 1)
    for channel, programs, notes in Song(rng).parts():

        def message(kind: str, channel: int = channel, **values: float) -> mido.Message:
            return mido.Message(kind, channel=channel, **{k: int(v) for k, v in values.items()})

        yield 0, message("program_change", program=rng.choice(programs))
        for control, low, high in ((VOLUME, 65, 127), (REVERB, 0, 127), (CHORUS, -80, 80)):
            yield (
                0,
                message("control_change", control=control, value=max(0, rng.uniform(low, high))),
            )
        vibrato = rng.uniform(0, 60) * (programs is LEADS and rng.random() < 0.3)
        yield 0, message("control_change", control=MODULATION, value=vibrato)
        for beat, beats, pitch in notes:
            if (start_s := beat * beat_s + rng.uniform(0.001, 0.015)) < TRACK_S:
                end_s = min(start_s + beats * beat_s - 0.015, TRACK_S)
                yield start_s, message("note_on", note=pitch, velocity=rng.uniform(60, 110))
                yield max(end_s, start_s), message("note_off", note=pitch)
        yield TRACK_S + 0.1, message("control_change", control=SOUND_OFF, value=0)


def render(sound_font: Path, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, int]]:
    """Render several tracks in one go, since FluidSynth takes seconds to load a sound font."""
    timed = [
        (number * (TRACK_S + PAUSE_S) + time_s, message)
        for number in range(TRACKS_AT_ONCE)
        for time_s, message in events(rng)
    ]
    midi, before = mido.MidiFile(ticks_per_beat=500), 0
    track = midi.add_track()
    for time_s, message in sorted(timed, key=lambda event: event[0]):
        tick = round(1000 * time_s)
        track.append(message.copy(time=tick - before))
        before = tick
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder) / "score.mid", Path(folder) / "sound.wav"
        midi.save(score)
        options = ["-niq", "-r", "32000", "-O", "float", "-F", sound, sound_font, score]
        subprocess.run(["fluidsynth", *options], check=True, capture_output=True)
        audio = load_audio(sound)
    for number in range(TRACKS_AT_ONCE):
        start = number * (TRACK_S + PAUSE_S) * audio.sample_rate_hz
        samples = audio.samples[start : start + TRACK_S * audio.sample_rate_hz]
        yield 0.9 * samples / np.abs(samples).max(), audio.sample_rate_hz


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="folder for the new corpus")
    parser.add_argument("--train", type=Path, nargs="+", required=True, help="sound fonts")
    parser.add_argument("--valid", type=Path, required=True, help="another sound font")
    arguments = parser.parse_args()
    (arguments.out / "audio").mkdir(parents=True)
    fonts = [("train", font) for font in 5 * arguments.train] + [("valid", arguments.valid)]
    rng, rows = np.random.default_rng(0), []
    for split, font in fonts:
        for samples, rate_hz in render(font, rng):
            path = arguments.out / "audio" / f"synthetic_{len(rows):03}.flac"
            soundfile.write(path, samples, rate_hz)
            rows.append({"audio": path, "split": split, "synthetic": "true", "font": font.stem})
    write_manifest(pd.DataFrame(rows), arguments.out)


if __name__ == "__main__":
    main()
