"""Turning a public data set, as its publishers lay it out, into a corpus.

A layout is one module whose ``read`` adds clips to a `Draft`, and one line of `LAYOUTS`.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fairtone.corpus.importers import (
    audiofolder,
    common_voice,
    compmusic_raga,
    fma,
    folders,
    gtzan,
    ismir2014,
    kaldi,
    m4singer,
    midi,
    mirst500,
    n20em,
    nemo,
    saraga,
    ssvd,
    tau2020,
    vocadito,
)
from fairtone.corpus.importers.attributes import add_attributes
from fairtone.corpus.importers.draft import Draft, Progress
from fairtone.corpus.writing import Written
from fairtone.errors import InputError, suggest
from fairtone.io.files import new_folder

__all__ = ["LAYOUTS", "import_corpus"]


@dataclass(frozen=True)
class Layout:
    title: str
    read: Callable[[Path, Draft], None]
    files: str
    """What the source folder should hold, for help and for messages."""
    may_be_a_file: bool = False


LAYOUTS = {
    "midi": Layout("Audio beside MIDI", midi.read, midi.FILES),
    "mir-st500": Layout("MIR-ST500", mirst500.read, mirst500.FILES),
    "n20em": Layout("N20EMv2", n20em.read, n20em.FILES),
    "m4singer": Layout("M4Singer", m4singer.read, m4singer.FILES),
    "ismir2014": Layout("ISMIR2014", ismir2014.read, ismir2014.FILES),
    "vocadito": Layout("vocadito", vocadito.read, vocadito.FILES),
    "vocadito-a2": Layout(
        "vocadito, second annotator", partial(vocadito.read, annotator="A2"), vocadito.FILES
    ),
    "ssvd": Layout("SSVD", ssvd.read, ssvd.FILES),
    "common-voice": Layout("Common Voice", common_voice.read, common_voice.FILES),
    "kaldi": Layout("Kaldi data folders", kaldi.read, kaldi.FILES),
    "nemo": Layout("NeMo manifests", nemo.read, nemo.FILES, may_be_a_file=True),
    "audiofolder": Layout("Hugging Face audio folder", audiofolder.read, audiofolder.FILES),
    "gtzan": Layout("GTZAN", gtzan.read, gtzan.FILES),
    "fma-small": Layout("FMA-small", fma.read, fma.FILES),
    "saraga": Layout("Saraga", saraga.read, saraga.FILES),
    "compmusic-raga": Layout("CompMusic raga", compmusic_raga.read, compmusic_raga.FILES),
    "folders": Layout("A folder a class", folders.read, folders.FILES),
    "tau2020": Layout("TAU 2020 Mobile", tau2020.read, tau2020.FILES),
}


def import_corpus(
    layout: str,
    source: str | Path,
    folder: Path,
    attributes: str | Path | None = None,
    progress: Progress = iter,
) -> Written:
    """Write a manifest and converted labels to a new ``folder``. The audio stays where it is."""
    with new_folder(folder) as staging:
        draft = read_layout(layout, source, attributes)
        draft.write(staging, progress)
    return draft.written(folder)


def read_layout(name: str, source: str | Path, attributes: str | Path | None = None) -> Draft:
    if (layout := LAYOUTS.get(name.lower().replace("_", "-"))) is None:
        raise InputError(f"There is no layout called '{name}'. {suggest(name.lower(), LAYOUTS)}")
    expected = f"{layout.title} needs {layout.files}."
    is_usable = os.path.exists if layout.may_be_a_file else os.path.isdir
    if not is_usable(source := os.path.expanduser(source)):  # noqa: PTH111
        raise InputError(f"'{source}' is not a folder. Unpack the data set. {expected}")
    draft = Draft(expected)
    layout.read(Path(source).resolve(), draft)
    if not draft.clips:
        missing = f", such as {draft.missing[0]}" if draft.missing else ""
        raise InputError(f"{source} holds none of the recordings{missing}. {expected}")
    if attributes is not None:
        add_attributes(draft, Path(os.path.expanduser(attributes)))  # noqa: PTH111
    return draft
