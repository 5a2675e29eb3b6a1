"""Kaldi's data folders. A command in ``wav.scp`` is never run.

WAV files in an archive (``wav.ark:offset``) are unpacked. A fifth field in ``segments`` is the
channel, from 0. Without one, ``reco2file_and_channel`` may name the side of a call. An utterance
that ``utt2spk`` maps to itself has no known speaker.
"""

import math
import re
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from fairtone.corpus.importers.draft import Draft, Excerpt, archived_wav, usual_columns
from fairtone.corpus.importers.sources import find_files, locate, read_lines, split_named_in
from fairtone.errors import InputError

_NO_ATTRIBUTES = {"spk2utt", "utt2spk", "utt2dur", "utt2num_frames", "utt2num_samples", "utt2uniq"}
_GENDERS = {"m": "male", "f": "female"}
_SIDES = {"A": 0, "1": 0, "B": 1, "2": 1}


def read(source: Path, draft: Draft) -> None:
    for listing in find_files(source, "wav.scp"):
        _read_folder(listing.parent, draft)


def _read_folder(folder: Path, draft: Draft) -> None:
    listed = _entries(folder / "wav.scp")
    recordings = _recordings(listed, folder)
    texts, speakers = _entries(folder / "text"), _entries(folder / "utt2spk")
    # Kaldi needs a speaker for each utterance, so unknown ones are given the utterance's id.
    known = {speaker for id, speaker in speakers.items() if speaker != id}
    attributes = {
        path.name: _entries(path)
        for path in sorted([*folder.glob("spk2*"), *folder.glob("utt2*")])
        if path.name not in _NO_ATTRIBUTES and not path.suffix
    }
    segments = _segments(folder / "segments") or {id: (id, Excerpt()) for id in listed}
    draft.missing.extend(sorted((texts.keys() | speakers.keys()) - segments.keys()))
    for id, (recording, excerpt) in segments.items():
        if listed.get(recording, "").endswith("|"):
            draft.flag(id, "Left out, as wav.scp gives a command in place of a file to read")
            continue
        if recording not in recordings:
            draft.missing.append(listed.get(recording) or recording)
            continue
        audio, archive_byte, side = recordings[recording]
        channel = side if excerpt.channel is None else excerpt.channel
        speaker = speakers.get(id, "")
        cells = {
            name[4:]: values.get(speaker if name.startswith("spk") else id, "")
            for name, values in attributes.items()
        }
        gender = cells.get("gender", "")
        cells |= {"gender": _GENDERS.get(gender, gender), "text": texts.get(id, "")}
        if speaker and speaker not in known:
            draft.flag(id, "utt2spk maps them to themselves, so their speaker is unknown")
            speaker = ""
        cells |= {"split": split_named_in(folder.name), "speaker": speaker, "id": id}
        excerpt = excerpt._replace(channel=channel, archive_byte=archive_byte)
        draft.add(id, audio, excerpt, len(segments), **usual_columns(cells, folder))


def _recordings(
    listed: dict[str, str], folder: Path
) -> dict[str, tuple[Path, int | None, int | None]]:
    """Return the file, the place in an archive and the channel of each one that is there."""
    sides_file = folder / "reco2file_and_channel"
    sides, recordings = _entries(sides_file), {}
    for recording, typed in listed.items():
        archive_byte = channel = None
        if archived := re.fullmatch(r"(.+):(\d+)", typed):
            typed, archive_byte = archived[1], int(archived[2])
        if (audio := locate(typed, folder)) is None:
            continue
        # A side names a channel of the original, from which this file may have been taken already.
        if sides.get(recording) and not _is_mono(audio, archive_byte):
            channel = _SIDES.get(sides[recording].split()[-1].upper())
            if channel is None:
                raise InputError(f"{sides_file}: '{recording}' needs a file and a side, A or B.")
        recordings[recording] = audio, archive_byte, channel
    return recordings


def _is_mono(audio: Path, archive_byte: int | None) -> bool:
    import soundfile

    with suppress(soundfile.SoundFileError, UnicodeError):
        source = audio if archive_byte is None else BytesIO(archived_wav(audio, archive_byte))
        return soundfile.info(source).channels == 1
    return False


def _entries(path: Path) -> dict[str, str]:
    """Read lines of a key and its value. A file that is not there has none."""
    entries: dict[str, str] = {}
    lines = read_lines(path) if path.is_file() else []
    for key, *rest in (line.split(maxsplit=1) for line in lines if line.strip()):
        value = "".join(rest).strip()
        if entries.setdefault(key, value) != value:
            raise InputError(f"{path} lists '{key}' twice. Remove one of its lines.")
    return entries


def _segments(path: Path) -> dict[str, tuple[str, Excerpt]]:
    segments = {}
    for id, rest in _entries(path).items():
        try:
            recording, start, end, *channel = rest.split()
            start_s, end_s = float(start), math.inf if float(end) == -1 else float(end)
            excerpt = Excerpt(start_s, end_s, int(" ".join(channel)) if channel else None)
        except ValueError:
            start_s = end_s = math.nan
        if not 0 <= start_s < end_s:
            raise InputError(
                f"{path}: '{id}' needs a recording, a start and a later end, and may then have "
                "the number of a channel, from 0."
            )
        segments[id] = recording, excerpt
    return segments
