"""Comparing the front-ends on a list of files, and the result as JSON."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fairtone.io.audio import load_audio
from fairtone.models.transcription.transcriber import Transcriber
from fairtone.studies.frontends.banks import Band, Bank
from fairtone.studies.frontends.resolution import resolutions
from fairtone.studies.frontends.spectrograms import Excerpt, spectrogram, track_within
from fairtone.studies.frontends.voices import Shifts, Voice, quarter_tone_shifts


@dataclass(frozen=True)
class ComparedFile:
    """All that is kept of a file, so that a long list of them fits in memory."""

    path: Path
    voice: Voice
    shifts: Shifts
    excerpt: Excerpt | None


def names_of(paths: Sequence[Path]) -> dict[Path, str]:
    """Call each distinct path by its file's name, or by the whole path where names clash."""
    uses = Counter(path.name for path in set(paths))
    return {path: _text(path.name if uses[path.name] == 1 else path) for path in paths}


def compare_file(
    path: Path, name: str, banks: list[Bank], transcriber: Transcriber, *, drawn: bool
) -> ComparedFile:
    """Measure one file, and keep its spectrograms if it is to be ``drawn``."""
    audio = load_audio(path, name=_text(path))
    track = transcriber.frames(audio).pitch_track
    voice = Voice.of(name, audio, track)
    excerpt = None
    if drawn:
        whole_s = (0.0, audio.duration_s)
        spectrograms = {bank.name: spectrogram(bank, audio, whole_s) for bank in banks}
        excerpt = Excerpt(voice, whole_s, spectrograms, track_within(track, whole_s))
    return ComparedFile(path, voice, quarter_tone_shifts(banks, audio), excerpt)


def to_dict(banks: list[Bank], band: Band, files: Sequence[ComparedFile]) -> dict[str, Any]:
    """Return plain Python values, in the shape that ``--json`` prints."""
    return {
        "matched": all(bank.options.matched for bank in banks),
        "frontends": {
            bank.name: {
                "bands": len(bank.center_hz),
                "allocation": {
                    **asdict(band),
                    "filters": bank.allocation(band).count,
                    "share": bank.allocation(band).share,
                },
                "resolution": [asdict(row) for row in resolutions(bank)],
            }
            for bank in banks
        },
        "recordings": [
            {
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
            for file in files
        ],
    }


def _text(path: Path | str) -> str:
    """Spell out the bytes of a name that is not UTF-8, which could not otherwise be printed."""
    return os.fsencode(path).decode(errors="backslashreplace")
