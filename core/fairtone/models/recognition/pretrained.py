"""Existing speech recognisers from transformers: Whisper, and models trained with CTC."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import pandas as pd
import torch
import transformers
from torch import Tensor
from transformers.models.auto.modeling_auto import MODEL_FOR_CTC_MAPPING_NAMES
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

from fairtone.corpus.groups import language_code
from fairtone.errors import InputError
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.io.files import file_digest
from fairtone.models.base import Model
from fairtone.models.devices import scoring_device
from fairtone.models.folders import CONFIG_FILE
from fairtone.models.hub import Checkpoint, quiet
from fairtone.tasks.base import TEXT, column_or_blank
from fairtone.wording import counted, listed

_WINDOW_S = 30
# A Whisper that repeats itself would run to 448 tokens, so its text is cut here. Some scripts,
# such as Georgian, need more, so a text that does not loop may go on.
_TOKENS_PER_S, _SPARE_TOKENS = 24, 8
# Whisper's own test for a loop: its text compresses this well.
_LOOP_COMPRESSION = 2.4
_PROMPT_TOKENS = 4
_WHISPER_CODES = {"jv": "jw", "nb": "no", "fil": "tl"}
# Shorter audio does not fill the first convolutions of a CTC model.
MIN_SAMPLES = 1600


class HubModel(Model):
    """A speech recogniser from transformers, by its name on the hub or its folder."""

    task = TEXT
    batch_size = 8
    input_columns = ("language",)

    def __init__(self, checkpoint: Checkpoint, kind: Any, dtype: torch.dtype) -> None:
        self.name, self._checkpoint = checkpoint.name, checkpoint
        self.source = str(Path(self.name).absolute()) if Path(self.name).is_dir() else self.name
        self._extract, self._tokenizer = processors(checkpoint)
        self._model = checkpoint.weights(kind, dtype=dtype).to(scoring_device()).eval()

    def fingerprint(self) -> str | None:
        if (folder := Path(self.name)).is_dir():
            return "-".join(map(file_digest, sorted(filter(Path.is_file, folder.iterdir()))))
        # A downloaded model's folder is named after its commit.
        config = huggingface_hub.try_to_load_from_cache(self.name, CONFIG_FILE)
        return f"{self.name}@{Path(config).parent.name}" if isinstance(config, str) else None

    def _inputs(self, samples: Any, **options: Any) -> Any:
        inputs = self._extract(
            samples, sampling_rate=SAMPLE_RATE_HZ, return_tensors="pt", **options
        )
        return inputs.to(self._model.device, self._model.dtype)


class Whisper(HubModel):
    def __init__(self, checkpoint: Checkpoint) -> None:
        # Whisper reads 30 s however short the clip. Where bfloat16 is fast, it cuts that cost.
        is_half = scoring_device() == "cpu" and torch.cpu._is_avx512_bf16_supported()
        dtype = torch.bfloat16 if is_half else torch.float32
        super().__init__(checkpoint, transformers.AutoModelForSpeechSeq2Seq, dtype)
        generation = self._model.generation_config
        is_multilingual = getattr(generation, "is_multilingual", False)
        self._language_tokens = set(generation.lang_to_id if is_multilingual else ())
        self._special_tokens = set(self._tokenizer.all_special_ids)
        self._max_tokens = self._model.config.max_target_positions - _PROMPT_TOKENS
        self._stopped_clips = 0

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[str]:
        options = {"max_new_tokens": self._max_tokens, "do_sample": False, "num_beams": 1}
        if self._language_tokens:
            options |= {
                "language": self._code(attributes.get("language", "")),
                "task": "transcribe",
            }
        with quiet(), torch.inference_mode():
            short = [audio for audio in batch if audio.duration_s <= _WINDOW_S]
            texts = self._short_form(short, options) if short else []
            return [
                texts.pop(0) if audio.duration_s <= _WINDOW_S else self._long_form(audio, options)
                for audio in batch
            ]

    def remarks(self, rows: pd.DataFrame) -> list[str]:
        return list(self._remarks(column_or_blank(rows, "language").tolist()))

    def _remarks(self, languages: Sequence[str]) -> Iterator[str]:
        if self._stopped_clips:
            yield (
                f"Whisper was stopped in {counted(self._stopped_clips, 'clip')}, where it "
                "repeated itself or reached its longest output."
            )
        if not self._language_tokens:
            return
        codes = {name: self._code(name) for name in dict.fromkeys(languages)}
        if any(codes.values()):
            yield "Whisper was told each clip's language, from the 'language' column."
        if guessed := [name or "(empty)" for name, code in codes.items() if not code]:
            yield f"Whisper had to guess the language where the manifest gives: {listed(guessed)}."
        if any(_code_of(name) == "yue" and code == "zh" for name, code in codes.items()):
            yield "This Whisper has no token for Cantonese, so it was told Chinese."

    def _code(self, language: str) -> str | None:
        code = _code_of(language)
        choices = [code, "zh"] if code == "yue" else [code]
        return next((code for code in choices if f"<|{code}|>" in self._language_tokens), None)

    def _long_form(self, audio: Audio, options: dict[str, Any]) -> str:
        inputs = self._inputs(audio.samples, truncation=False, return_attention_mask=True)
        [tokens] = self._model.generate(**inputs, **options, return_timestamps=True)
        return self._tokenizer.decode(tokens, skip_special_tokens=True).strip()

    def _short_form(self, batch: list[Audio], options: dict[str, Any]) -> list[str]:
        # Each clip has its own limit, so that its batch mates do not change its text.
        limits = [_SPARE_TOKENS + int(_TOKENS_PER_S * audio.duration_s) for audio in batch]

        def are_looping(rows: Tensor, *_: Any, **__: Any) -> Tensor:
            flags = [
                len(tokens) >= limit and _is_loop(self._tokenizer.decode(tokens))
                for tokens, limit in zip(self._text_tokens(rows), limits, strict=True)
            ]
            return torch.tensor(flags, device=rows.device)

        rows = self._model.generate(
            **self._inputs([audio.samples for audio in batch]),
            **options,
            stopping_criteria=transformers.StoppingCriteriaList([are_looping]),
            force_unique_generate_call=True,
        )
        texts = []
        for tokens, limit, is_looping in zip(
            self._text_tokens(rows), limits, are_looping(rows), strict=True
        ):
            if is_looping or len(tokens) >= self._max_tokens:
                self._stopped_clips += 1
            texts.append(self._tokenizer.decode(tokens[:limit] if is_looping else tokens).strip())
        return texts

    def _text_tokens(self, rows: Tensor) -> list[list[int]]:
        special = self._special_tokens
        return [[token for token in row if token not in special] for row in rows.tolist()]


class CtcModel(HubModel):
    """A clip longer than 30 s is cut into equal pieces."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, transformers.AutoModelForCTC, torch.float32)
        self._adapter: str | None = None

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[str]:
        texts = []
        with quiet(), torch.inference_mode():
            if getattr(self._model.config, "adapter_attn_dim", None):
                self._load_adapter(attributes.get("language", ""))
            # One at a time, since padding changes what models without an attention mask compute.
            for audio in batch:
                pieces = np.array_split(
                    audio.samples, math.ceil(audio.duration_s / _WINDOW_S) or 1
                )
                texts.append(" ".join(map(self._decode, pieces)))
        return texts

    def _decode(self, samples: np.ndarray) -> str:
        inputs = self._inputs(np.pad(samples, (0, max(0, MIN_SAMPLES - len(samples)))))
        codes = self._model(**inputs).logits.argmax(-1)
        return self._tokenizer.batch_decode(codes)[0].strip()

    def _load_adapter(self, language: str) -> None:
        """MMS has an adapter and a vocabulary for each language, and starts with English."""
        code, known = language.strip().lower(), self._tokenizer.vocab
        if code not in known and (standard := language_code(language)):
            alike = [name for name in known if language_code(name) == standard]
            code = alike[0] if len(alike) == 1 else code
        if not isinstance(known.get(code), dict):
            given = f"'{language}' is none of them" if language else "a clip has none"
            raise InputError(
                f"'{self._checkpoint.name}' has an adapter for each language. The 'language' "
                f"column must hold its codes, such as {', '.join(list(known)[:3])}, and {given}."
            )
        if code != self._adapter:
            self._checkpoint.load_adapter(self._model, code)
            self._tokenizer.set_target_lang(code)
            self._adapter = code


def _is_loop(text: str) -> bool:
    """Characters count as one byte each, since UTF-8 makes any Georgian text compress well."""
    codes = {character: code % 256 for code, character in enumerate(dict.fromkeys(text))}
    content = bytes(map(codes.__getitem__, text))
    return len(content) > _LOOP_COMPRESSION * len(zlib.compress(content))


def _code_of(language: str) -> str:
    """Return Whisper's code for a language's name or for any of its codes."""
    code = TO_LANGUAGE_CODE.get(language.lower()) or language_code(language)
    return _WHISPER_CODES.get(code, code)


def load_pretrained(checkpoint: Checkpoint) -> HubModel:
    model_type = checkpoint.settings().get("model_type")
    if model_type == "whisper":
        return Whisper(checkpoint)
    if model_type in MODEL_FOR_CTC_MAPPING_NAMES:
        return CtcModel(checkpoint)
    raise InputError(
        f"'{checkpoint.name}' is a model of type '{model_type}'. Fairtone runs Whisper and CTC "
        "recognisers; for another system, give a table of its transcripts to 'fairtone gaps'."
    )


def processors(checkpoint: Checkpoint) -> tuple[Any, Any]:
    name = checkpoint.name
    try:
        extractor = checkpoint.part(transformers.AutoFeatureExtractor)
        tokenizer = checkpoint.part(transformers.AutoTokenizer)
    except Exception as error:
        raise InputError(
            f"'{name}' has no tokenizer or feature extractor that can be read. "
            "Use a checkpoint that was fine-tuned to write text, with all its files."
            + checkpoint.download_hint
        ) from error
    if extractor.sampling_rate != SAMPLE_RATE_HZ:
        raise InputError(
            f"'{name}' takes audio at {extractor.sampling_rate} Hz. Use a 16 kHz model."
        )
    return extractor, tokenizer
