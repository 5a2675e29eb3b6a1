"""Recordings with a MIDI file of the same name beside them, as in SingReal."""

from pathlib import Path

from fairtone.corpus.importers.draft import SEPARATE_VOCALS, Draft
from fairtone.corpus.importers.sources import walk
from fairtone.errors import InputError
from fairtone.io.notes.files import MIDI_SUFFIXES, read_notes

FILES = "recordings such as X.wav, each with an X.mid beside it"


def read(source: Path, draft: Draft) -> None:
    scores = {path.with_suffix(""): path for path in walk(source, MIDI_SUFFIXES)}
    if not scores:
        raise InputError(f"{source} holds no MIDI file. {draft.expected}")
    recordings = walk(source)
    for audio in recordings:
        id = audio.relative_to(source).with_suffix("").as_posix()
        if (score := scores.get(audio.with_suffix(""))) and len(read_notes(score)):
            draft.add(id, audio, notes=score)
        else:
            draft.add(id, audio, notes=draft.notes(id, None, score))
    recorded = {audio.with_suffix("") for audio in recordings}
    draft.missing += [stem.name for stem in scores if stem not in recorded]
    draft.warnings.append(f"Do these recordings have accompaniment? {SEPARATE_VOCALS}")
