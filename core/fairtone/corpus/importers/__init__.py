"""Turning a public data set, as its publishers lay it out, into a corpus.

A layout is one module, with ``FILES`` and a ``read`` that adds clips to a `Draft`, and one line
of `LAYOUTS`.
"""

import os
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from fairtone.corpus.importers.draft import Draft, Progress, add_attributes
from fairtone.corpus.writing import Written
from fairtone.errors import InputError, suggest
from fairtone.io.files import new_folder


@dataclass(frozen=True)
class Layout:
    module_name: str
    title: str
    function: str = "read"
    may_be_a_file: bool = False

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.module_name}")

    @property
    def files(self) -> str:
        """What the source folder should hold, for help and for messages."""
        return self.module.FILES


LAYOUTS = {
    "midi": Layout("midi", "Audio beside MIDI"),
    "mir-st500": Layout("mirst500", "MIR-ST500"),
    "n20em": Layout("n20em", "N20EMv2"),
    "m4singer": Layout("m4singer", "M4Singer"),
    "ismir2014": Layout("ismir2014", "ISMIR2014"),
    "vocadito": Layout("vocadito", "vocadito"),
    "vocadito-a2": Layout("vocadito", "vocadito, second annotator", "read_second_annotator"),
    "ssvd": Layout("ssvd", "SSVD"),
    "common-voice": Layout("common_voice", "Common Voice"),
    "kaldi": Layout("kaldi", "Kaldi data folders"),
    "nemo": Layout("nemo", "NeMo manifests", may_be_a_file=True),
    "audiofolder": Layout("audiofolder", "Hugging Face audio folder"),
    "gtzan": Layout("gtzan", "GTZAN"),
    "fma-small": Layout("fma", "FMA-small"),
    "saraga": Layout("saraga", "Saraga"),
    "compmusic-raga": Layout("compmusic_raga", "CompMusic raga"),
    "folders": Layout("folders", "A folder a class"),
    "tau2020": Layout("tau2020", "TAU 2020 Mobile"),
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
    getattr(layout.module, layout.function)(Path(source).resolve(), draft)
    if not draft.clips:
        missing = f", such as {draft.missing[0]}" if draft.missing else ""
        raise InputError(f"{source} holds none of the recordings{missing}. {expected}")
    if attributes is not None:
        add_attributes(draft, Path(os.path.expanduser(attributes)))  # noqa: PTH111
    return draft
