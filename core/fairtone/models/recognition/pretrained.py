"""Existing speech recognisers from transformers: Whisper, and models trained with CTC."""

import math
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_CTC_MAPPING_NAMES
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

from fairtone.errors import InputError
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.models.devices import scoring_device
from fairtone.models.hub import Checkpoint, quiet
from fairtone.tasks.languages import language_code
from fairtone.wording import counted, listed

_PIECE_S = 30
# A Whisper that repeats itself would run to 448 tokens, so it is stopped here. Some scripts, such
# as Georgian, need more, so a text that reaches it is decoded in full, and kept unless it loops.
_TOKENS_PER_S, _SPARE_TOKENS = 24, 8
# Whisper's own test for a loop: its text compresses this well.
_LOOP_COMPRESSION = 2.4
_PROMPT_TOKENS = 4
_BATCH_PIECES = 8
_WHISPER_CODES = {"jv": "jw", "nb": "no", "fil": "tl"}
# Shorter audio does not fill the first convolutions of a CTC model.
MIN_SAMPLES = 1600


class Pretrained:
    """Turns clips into text. A clip longer than 30 s is cut into equal pieces."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        is_whisper = _model_type(checkpoint) == "whisper"
        self.device = torch.device(scoring_device())
        kind = (
            transformers.AutoModelForSpeechSeq2Seq if is_whisper else transformers.AutoModelForCTC
        )
        # Whisper hears 30 s however short the clip. Where bfloat16 is fast, it cuts that cost.
        is_half = (
            is_whisper and self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        )
        self._extract, self._tokenizer = processors(checkpoint)
        self._model = checkpoint.weights(kind, dtype=torch.bfloat16 if is_half else torch.float32)
        self._model.to(self.device).eval()
        self._checkpoint, self._cut_pieces = checkpoint, 0
        self._adapter: str | None = None
        self._has_adapters = bool(getattr(self._model.config, "adapter_attn_dim", None))
        self._transcribe = self._generate if is_whisper else self._decode
        generation = self._model.generation_config if is_whisper else None
        is_multilingual = getattr(generation, "is_multilingual", False)
        self._language_tokens = (
            set(generation.lang_to_id) if generation and is_multilingual else set()
        )

    def __call__(self, clips: Sequence[np.ndarray], languages: Sequence[str]) -> list[str]:
        """All clips of a call must be in one language, which may be unknown ('')."""
        pieces = [
            np.array_split(clip, max(1, math.ceil(len(clip) / (_PIECE_S * SAMPLE_RATE_HZ))))
            for clip in clips
        ]
        with quiet(), torch.inference_mode():
            texts = iter(self._transcribe([p for own in pieces for p in own], languages[0]))
        return [" ".join(next(texts).strip() for _ in own) for own in pieces]

    def remarks(self, languages: Sequence[str]) -> Iterator[str]:
        if self._cut_pieces:
            yield (
                f"Whisper was stopped in {counted(self._cut_pieces, 'clip')}, where it repeated "
                "itself or reached its longest output."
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

    def _generate(self, pieces: list[np.ndarray], language: str) -> list[str]:
        return [
            text
            for start in range(0, len(pieces), _BATCH_PIECES)
            for text in self._generate_batch(pieces[start : start + _BATCH_PIECES], language)
        ]

    def _generate_batch(self, pieces: list[np.ndarray], language: str) -> list[str]:
        most = self._model.config.max_target_positions - _PROMPT_TOKENS
        limits = [
            min(most, _SPARE_TOKENS + _TOKENS_PER_S * len(piece) // SAMPLE_RATE_HZ)
            for piece in pieces
        ]
        texts = []
        rows = self._tokens(pieces, language, max(limits))
        # Each piece has its own bound, so that its batch mates do not change its text.
        for piece, tokens, limit in zip(pieces, rows, limits, strict=True):
            if limit <= len(tokens) and limit < most:
                [whole] = self._tokens([piece], language, most)
                if not _is_loop(self._tokenizer.decode(whole)):
                    tokens, limit = whole, most
            self._cut_pieces += len(tokens) >= limit
            texts.append(self._tokenizer.decode(tokens[:limit]))
        return texts

    def _tokens(self, pieces: list[np.ndarray], language: str, most: int) -> list[list[int]]:
        features = self._extract(
            pieces, sampling_rate=SAMPLE_RATE_HZ, return_tensors="pt"
        ).input_features
        told = {"language": self._code(language), "task": "transcribe"}
        tokens = self._model.generate(
            features.to(self.device, self._model.dtype),
            max_new_tokens=most,
            do_sample=False,
            num_beams=1,
            force_unique_generate_call=True,
            **(told if self._language_tokens else {}),
        )
        special = set(self._tokenizer.all_special_ids)
        return [[token for token in row if token not in special] for row in tokens.tolist()]

    def _load_adapter(self, language: str) -> None:
        """MMS has an adapter and a vocabulary for each language, and starts with English."""
        code, known = language.strip().lower(), self._tokenizer.vocab
        if code not in known and (wanted := language_code(language)):
            alike = [name for name in known if language_code(name) == wanted]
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

    def _decode(self, pieces: list[np.ndarray], language: str) -> list[str]:
        # One at a time, since padding changes what models without an attention mask hear.
        texts = []
        if self._has_adapters:
            self._load_adapter(language)
        for piece in pieces:
            samples = np.pad(piece, (0, max(0, MIN_SAMPLES - len(piece))))
            inputs = self._extract(samples, sampling_rate=SAMPLE_RATE_HZ, return_tensors="pt")
            codes = self._model(**inputs.to(self.device)).logits.argmax(-1)
            texts.append(self._tokenizer.batch_decode(codes)[0])
        return texts


def _is_loop(text: str) -> bool:
    """Characters count as one byte each, since UTF-8 makes any Georgian text compress well."""
    codes = {character: code % 256 for code, character in enumerate(dict.fromkeys(text))}
    content = bytes(map(codes.__getitem__, text))
    return len(content) > _LOOP_COMPRESSION * len(zlib.compress(content))


def _code_of(language: str) -> str:
    """Return Whisper's code for a language's name or for any of its codes."""
    code = TO_LANGUAGE_CODE.get(language.lower()) or language_code(language)
    return _WHISPER_CODES.get(code, code)


def _model_type(checkpoint: Checkpoint) -> str:
    name, found = checkpoint.name, checkpoint.settings().get("model_type")
    if found != "whisper" and found not in MODEL_FOR_CTC_MAPPING_NAMES:
        raise InputError(
            f"'{name}' is a model of type '{found}'. Fairtone runs Whisper and CTC recognisers; "
            "for another system, give a table of its transcripts to 'fairtone gaps'."
        )
    return str(found)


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
