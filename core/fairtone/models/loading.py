"""From what a user calls a model to a `Model`. Nothing here runs code that a name points to."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError, suggest
from fairtone.io.audio import Audio
from fairtone.io.runs import runs_folder
from fairtone.models.base import Model
from fairtone.models.folders import CONFIG_FILE, find_model, model_folders, model_task
from fairtone.models.functions import FunctionModel
from fairtone.models.networks import HubModel, RecogniserModel, TranscriberModel
from fairtone.models.stored_outputs import outputs_in_folder
from fairtone.tasks.base import CLASSES, NOTES, TEXT

ModelLike: TypeAlias = Model | str | os.PathLike[str] | Callable[[Audio], object]

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def load_model(model: ModelLike, corpus: Corpus) -> Model:
    """Open a model's name or folder, a hub id, a function, or a folder of notes for ``corpus``."""
    if isinstance(model, Model):
        return model
    if callable(model):
        return FunctionModel(model)
    if not isinstance(model, str | os.PathLike):
        raise InputError(
            "The model must be a name, a folder, a hub id or a function of a fairtone.Audio, "
            f"not a value of type {type(model).__name__}."
        )
    name = os.fspath(model)
    known = model_folders(CLASSES) | model_folders(TEXT) | model_folders(NOTES)
    if isinstance(model, str) and name in known:
        return _own_model(known[name], corpus)
    # The functions of os.path, since pathlib's raise on an overlong name.
    for folder in Path(name), runs_folder() / name:
        if os.path.isfile(folder / CONFIG_FILE):  # noqa: PTH113
            return HubModel(name) if _is_from_hub(folder) else _own_model(folder.resolve(), corpus)
    if os.path.isdir(name):  # noqa: PTH112
        return outputs_in_folder(Path(name), corpus)
    # For a corpus of notes, a name with a slash is more likely a mistyped path.
    is_speech = "text" in corpus.rows or len(corpus.unlabelled_clips) == len(corpus.clips)
    if is_speech and _HUB_NAME.fullmatch(name):
        return HubModel(name)
    raise InputError(
        f"'{name}' is neither a model's name nor a folder that holds a model or its notes. "
        + suggest(name, known)
    )


def load_transcriber_model(model: str | Path) -> TranscriberModel:
    from fairtone.models.transcription.transcriber import load_transcriber

    return TranscriberModel(load_transcriber(model), find_model(model))


def _own_model(folder: Path, corpus: Corpus) -> Model:
    if model_task(folder) != NOTES:
        from fairtone.models.recognition.recogniser import load_recogniser

        return RecogniserModel(load_recogniser(folder), folder)
    model = load_transcriber_model(folder)
    if not set(model.input_columns) <= set(corpus.rows):
        model.name, model.input_columns = f"{model.name} (heads averaged)", ()
    return model


def _is_from_hub(folder: Path) -> bool:
    try:
        return "model_type" in json.loads((folder / CONFIG_FILE).read_bytes())
    except (OSError, ValueError, TypeError):
        return False
