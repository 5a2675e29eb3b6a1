"""A transformers ``pipeline`` as a model. It runs as its owner set it up."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fairtone.errors import InputError
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.models.hub import quiet
from fairtone.models.recognition.hub_model import WINDOW_S, ToldLanguage, long_enough
from fairtone.models.recognition.whisper import check_language, language_options, language_remarks
from fairtone.tasks.base import CLASSES, TEXT

_TASKS = {"automatic-speech-recognition": TEXT, "audio-classification": CLASSES}


class PipelineModel(ToldLanguage):
    """It has no fingerprint, since its weights and settings may have been changed in memory."""

    batch_size = 16

    def __init__(self, pipeline: Any) -> None:
        if pipeline.task not in _TASKS:
            raise InputError(
                f"This pipeline is for '{pipeline.task}'. Give one for {' or '.join(_TASKS)}."
            )
        self._pipeline, self.task = pipeline, _TASKS[pipeline.task]
        self.name = f"{pipeline.model.name_or_path or type(pipeline.model).__name__} (pipeline)"
        self._is_whisper = self.task == TEXT and pipeline.model.config.model_type == "whisper"

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[str]:
        if self.task == CLASSES:
            return [classes[0]["label"] for classes in self._run(batch)]
        if not self._is_whisper:
            return [output["text"].strip() for output in self._run(batch)]
        generation = self._pipeline.model.generation_config
        told = language_options(self.language_of(attributes), generation)
        options = {"generate_kwargs": told} if told.get("language") else {}
        short = [audio for audio in batch if audio.duration_s <= WINDOW_S]
        outputs = self._run(short, **options) if short else []
        for number, audio in enumerate(batch):
            if audio.duration_s > WINDOW_S:
                outputs.insert(number, *self._run([audio], **options, return_timestamps=True))
        return [output["text"].strip() for output in outputs]

    def remarks(self, rows: pd.DataFrame) -> list[str]:
        if not self._is_whisper:
            return []
        generation = self._pipeline.model.generation_config
        # A pipeline has no public name for the generate_kwargs that it was made with.
        own = getattr(self._pipeline, "_forward_params", {}).get("language")
        own = own or getattr(generation, "language", None) or ""
        names = (self.language_of(row) or own.strip("<|>") for row in rows.to_dict("records"))
        return language_remarks(names, generation)

    def _check_language(self, language: str) -> None:
        if self._is_whisper:
            check_language(language, self._pipeline.model.generation_config, self.name)

    def _run(self, batch: Sequence[Audio], **options: Any) -> list[Any]:
        clips = [{"raw": long_enough(a.samples), "sampling_rate": SAMPLE_RATE_HZ} for a in batch]
        with quiet():
            return self._pipeline(clips, **options)
