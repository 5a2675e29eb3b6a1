"""Where each recording sings, and how finely each bank divides that range."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from fairtone.errors import Caveat, InputError, caveats_json, collecting_warnings
from fairtone.frontends import LABELS
from fairtone.frontends.analysis import shift_responses_db
from fairtone.io.audio import Audio, load_audio
from fairtone.io.progress import tell, with_progress
from fairtone.models.transcription.doubts import content_warning, range_warning
from fairtone.models.transcription.transcriber import Transcription, load_transcriber
from fairtone.pitch import PitchTrack, midi_to_hz
from fairtone.studies.frontends.banks import (
    Band,
    Bank,
    BankOptions,
    build_bank,
    resolution_at,
    resolutions,
)
from fairtone.studies.frontends.spectrograms import Excerpt, spectrogram, track_within

QUARTER_TONE_CENTS = 50
# The outer twentieths are left out, because slides and the tracker's slips lie there.
RANGE_QUANTILES = (0.05, 0.95)
# Fewer sung frames than this are as likely to be a click or noise as a voice.
_MIN_SUNG_FRAMES = 5
# Less than the last bit of a 16-bit recording.
_SILENT_SWING = 2**-15
_SEMITONES_PER_NEPER = 12 / math.log(2)

Shifts = dict[str, float | None]
"""The response to a quarter tone in dB, by the bank's name."""


@dataclass(frozen=True)
class SungPitch:
    low_hz: float
    median_hz: float
    high_hz: float

    @property
    def band(self) -> Band:
        return Band(self.low_hz, self.high_hz)


@dataclass(frozen=True)
class Voice:
    """One recording. Where no singing was found, ``pitch`` and all that rests on it are None."""

    name: str
    duration_s: float
    is_silent: bool
    pitch: SungPitch | None
    caveats: tuple[Caveat, ...] = ()

    @classmethod
    def of(cls, name: str, audio: Audio, track: PitchTrack) -> Self:
        sung_midi = track.voiced_midi
        if is_silent(audio) or len(sung_midi) < _MIN_SUNG_FRAMES:
            return cls(name, audio.duration_s, is_silent(audio), None)
        low, high = RANGE_QUANTILES
        pitch = SungPitch(*midi_to_hz(np.quantile(sung_midi, [low, 0.5, high])).tolist())
        return cls(name, audio.duration_s, False, pitch)

    def filters_in_range(self, bank: Bank) -> int | None:
        """Count the filters that are centred within the sung range."""
        return bank.allocation(self.pitch.band).count if self.pitch else None

    def step_semitones(self, bank: Bank) -> float | None:
        """Return the spacing of centres at the median pitch, which varies smoothly with it."""
        if not self.pitch:
            return None
        spacing_hz = resolution_at(bank, self.pitch.median_hz).spacing_hz
        return spacing_hz and _SEMITONES_PER_NEPER * spacing_hz / self.pitch.median_hz


@dataclass(frozen=True)
class ComparedFile:
    """All that is kept of a file, so that a long list of them fits in memory."""

    path: Path
    voice: Voice
    shifts: Shifts
    excerpt: Excerpt | None


@dataclass(frozen=True)
class Comparison:
    """``unreadable`` has a message for each file that was left out."""

    banks: list[Bank]
    files: list[ComparedFile]
    unreadable: list[str]

    @property
    def caveats(self) -> list[Caveat]:
        caveats = [Caveat("unreadable", f"Left out: {text}", True) for text in self.unreadable]
        caveats += [caveat for file in self.files for caveat in file.voice.caveats]
        return [*caveats, *bank_caveats(self.banks)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "matched": all(bank.options.matched for bank in self.banks),
            "frontends": {bank.name: _bank_record(bank) for bank in self.banks},
            "recordings": [_file_record(file, self.banks) for file in self.files],
            "caveats": caveats_json(self.caveats),
        }


def compare_files(paths: Sequence[Path], *, matched: bool, drawn: bool) -> Comparison:
    """Measure each file through every front-end. Spectrograms are made only to be ``drawn``."""
    banks = [build_bank(name, BankOptions(matched)) for name in LABELS]
    files, unreadable = [], []
    for path, name in with_progress(list(_names(paths).items()), "Comparing"):
        try:
            files.append(_compare_file(path, name, banks, drawn))
        except InputError as error:
            tell(f"Error: {error}")
            unreadable.append(str(error).replace(_text(path), name))
    return Comparison(banks, files, unreadable)


def measure_voice(
    name: str, audio: Audio, transcription: Transcription, damage: Sequence[str]
) -> Voice:
    """Return the voice that the default model hears, with the reasons to doubt its pitch."""
    voice = Voice.of(name, audio, transcription.pitch_track)
    warnings = {
        "pitch_range": range_warning(audio, load_transcriber().network.config),
        "content": content_warning(transcription.content, has_notes=voice.pitch is not None),
    }
    caveats = [Caveat("input", text, True) for text in damage]
    caveats += [Caveat(code, f"{name}: {text}", True) for code, text in warnings.items() if text]
    return replace(voice, caveats=tuple(caveats))


def bank_caveats(banks: Sequence[Bank]) -> Iterator[Caveat]:
    if len({len(bank.center_hz) for bank in banks}) > 1:
        yield Caveat(
            "unmatched",
            "These front-ends are not matched, so one may lead only because it has more bands.",
        )
    yield Caveat(
        "untrained",
        "The figures are properties of the filters before any training, and no model's accuracy.",
    )


def is_silent(audio: Audio) -> bool:
    return not len(audio.samples) or bool(np.ptp(audio.samples) < _SILENT_SWING)


def quarter_tone_shifts(banks: list[Bank], audio: Audio) -> Shifts:
    """Return how far each bank's energies move when the recording is a quarter tone higher."""
    return shift_responses_db(
        {bank.name: bank.frontend for bank in banks}, audio, QUARTER_TONE_CENTS
    )


def _compare_file(path: Path, name: str, banks: list[Bank], drawn: bool) -> ComparedFile:
    damage: list[str] = []
    with collecting_warnings(damage):
        audio = load_audio(path, name=_text(path))
    damage = [text.replace(_text(path), name) for text in damage]
    transcription = load_transcriber().transcription(audio)
    excerpt = None
    if drawn:
        whole_s = (0.0, audio.duration_s)
        spectrograms = {bank.name: spectrogram(bank, audio, whole_s) for bank in banks}
        track = track_within(transcription.pitch_track, whole_s)
        excerpt = Excerpt(whole_s, spectrograms, track)
    voice = measure_voice(name, audio, transcription, damage)
    return ComparedFile(path, voice, quarter_tone_shifts(banks, audio), excerpt)


def _names(paths: Sequence[Path]) -> dict[Path, str]:
    """Call files by their names, since reports go to others. Namesakes get one folder's too."""
    namesakes = Counter(path.name for path in set(paths))
    names, uses = {}, Counter[str]()
    for path in dict.fromkeys(paths):
        name = _text(path.name if namesakes[path.name] == 1 else Path(path.parent.name, path.name))
        uses[name] += 1
        names[path] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return names


def _bank_record(bank: Bank) -> dict[str, Any]:
    allocation = bank.allocation(Band())
    return {
        "bands": len(bank.center_hz),
        "allocation": asdict(Band()) | {"filters": allocation.count, "share": allocation.share},
        "resolution": [asdict(row) for row in resolutions(bank)],
    }


def _file_record(file: ComparedFile, banks: list[Bank]) -> dict[str, Any]:
    return {
        "audio": _text(file.path),
        "duration_s": file.voice.duration_s,
        "pitch": asdict(file.voice.pitch) if file.voice.pitch else None,
        "frontends": {
            bank.name: {
                "filters_in_range": file.voice.filters_in_range(bank),
                "step_semitones": file.voice.step_semitones(bank),
                "quarter_tone_db": file.shifts[bank.name],
            }
            for bank in banks
        },
    }


def _text(path: Path | str) -> str:
    """Spell out the bytes of a name that is not UTF-8, which could not otherwise be printed."""
    return os.fsencode(path).decode(errors="backslashreplace")
