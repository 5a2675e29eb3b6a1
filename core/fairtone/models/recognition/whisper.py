"""Whisper, decoded greedily by transformers."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import torch
import transformers
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput
from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

from fairtone.corpus.groups import language_code
from fairtone.errors import InputError, suggest
from fairtone.io.audio import Audio
from fairtone.models.hub import Checkpoint, quiet
from fairtone.models.recognition.hub_model import WINDOW_S, HubRecogniser, matching_codes
from fairtone.tasks.text import CutOff
from fairtone.wording import listed

# A Whisper that repeats itself would run to 448 tokens, so its text is cut here. Some scripts,
# such as Georgian, need more, so a text that does not loop may go on.
_TOKENS_PER_S, _SPARE_TOKENS = 24, 8
# Whisper's own test for a loop: its text compresses this well.
_LOOP_COMPRESSION = 2.4
_PROMPT_TOKENS = 4
# Their tokenizers list the languages too, so only this tells the English-only models apart.
_ENGLISH_ONLY_VOCABULARY = 51_864


class Whisper(HubRecogniser):
    takes_lora = True

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, transformers.AutoModelForSpeechSeq2Seq)
        generation = self.network.generation_config
        self._complete(generation)
        self._saved_language, generation.language = getattr(generation, "language", None), None
        self._special_tokens = set(self.tokenizer.all_special_ids)
        self.max_tokens = self.network.config.max_target_positions - _PROMPT_TOKENS

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[str]:
        options = {"max_new_tokens": self.max_tokens, "do_sample": False, "num_beams": 1}
        options |= language_options(self.language_of(attributes), self.network.generation_config)
        with quiet(), torch.inference_mode():
            short = [audio for audio in batch if audio.duration_s <= WINDOW_S]
            texts = self._short_form(short, options) if short else []
            return [
                texts.pop(0) if audio.duration_s <= WINDOW_S else self._long_form(audio, options)
                for audio in batch
            ]

    def remarks(self, rows: pd.DataFrame) -> list[str]:
        languages = map(self.language_of, rows.to_dict("records"))
        return language_remarks(languages, self.network.generation_config, self._saved_language)

    def _check_language(self, language: str) -> None:
        check_language(language, self.network.generation_config, self.name)

    def _complete(self, generation: Any) -> None:
        """Add what an old generation config lacks, from the tokenizer."""
        ids = self.tokenizer.get_vocab()
        tokens = [token for code in LANGUAGES if (token := f"<|{code}|>") in ids]
        settings = {"no_timestamps_token_id": ids.get("<|notimestamps|>")}
        has_languages = tokens and self.network.config.vocab_size != _ENGLISH_ONLY_VOCABULARY
        generation.is_multilingual = getattr(generation, "is_multilingual", bool(has_languages))
        if generation.is_multilingual:
            settings["lang_to_id"] = {token: ids[token] for token in tokens}
            settings["task_to_id"] = {"transcribe": ids.get("<|transcribe|>")}
        for name, value in settings.items():
            if not getattr(generation, name, None):
                setattr(generation, name, value)

    def _long_form(self, audio: Audio, options: dict[str, Any]) -> str:
        inputs = self.inputs(audio.samples, truncation=False, return_attention_mask=True)
        [tokens] = self.network.generate(**inputs, **options, return_timestamps=True)
        return self.tokenizer.decode(tokens, skip_special_tokens=True).strip()

    def _short_form(self, batch: list[Audio], options: dict[str, Any]) -> list[str]:
        # Each clip has its own limit, so that its batch mates do not change its text.
        limits = [_SPARE_TOKENS + int(_TOKENS_PER_S * audio.duration_s) for audio in batch]

        def are_looping(rows: Tensor, *_: Any, **__: Any) -> Tensor:
            flags = [
                len(tokens) >= limit and _is_loop(self.tokenizer.decode(tokens))
                for tokens, limit in zip(self._text_tokens(rows), limits, strict=True)
            ]
            return torch.tensor(flags, device=rows.device)

        features = self.inputs([audio.samples for audio in batch]).input_features
        # One window already fills a CPU's caches, so a batch of them is slower there.
        parts = features.split(1 if features.is_cpu else len(batch))
        frames = torch.cat([self.network.model.encoder(part).last_hidden_state for part in parts])
        rows = self.network.generate(
            # Given the features, it would run the encoder a second time to guess the language.
            encoder_outputs=BaseModelOutput(frames),
            **options,
            return_timestamps=False,
            stopping_criteria=transformers.StoppingCriteriaList([are_looping]),
            force_unique_generate_call=True,
        )
        texts = []
        for tokens, limit, is_looping in zip(
            self._text_tokens(rows), limits, are_looping(rows), strict=True
        ):
            text = self.tokenizer.decode(tokens[:limit] if is_looping else tokens).strip()
            texts.append(CutOff(text) if is_looping or len(tokens) >= self.max_tokens else text)
        return texts

    def _text_tokens(self, rows: Tensor) -> list[list[int]]:
        special = self._special_tokens
        return [[token for token in row if token not in special] for row in rows.tolist()]


def language_options(language: str, generation: Any) -> dict[str, Any]:
    """Return the options of ``generate`` for a language. One that it lacks is None: a guess."""
    if not (getattr(generation, "is_multilingual", False) and hasattr(generation, "lang_to_id")):
        return {}
    tokens = {token.strip("<|>"): token for token in generation.lang_to_id}
    codes = matching_codes(TO_LANGUAGE_CODE.get(language.lower(), language), tokens)
    if not codes and language_code(language) == "yue":
        codes = matching_codes("zh", tokens)
    return {"language": tokens[codes[0]] if codes else None, "task": "transcribe"}


def language_remarks(
    names: Iterable[str], generation: Any, unused: str | None = None
) -> list[str]:
    """Say where Whisper was not told the language that was named."""
    if not language_options("", generation):
        return []
    remarks = []
    tokens = {
        name: language_options(name, generation)["language"] for name in dict.fromkeys(names)
    }
    if guessed := [name or "(empty)" for name, token in tokens.items() if not token]:
        remarks.append(
            f"Whisper had to guess the language where the manifest gives: {listed(guessed)}. "
            "It can then write accented speech in another language, which --language prevents."
        )
        if unused:
            remarks.append(f"Its saved language, '{unused}', was not used.")
    if any(language_code(name) == "yue" and token == "<|zh|>" for name, token in tokens.items()):
        remarks.append("This Whisper has no token for Cantonese, so it was told Chinese.")
    return remarks


def check_language(language: str, generation: Any, name: str) -> None:
    options = language_options(language, generation)
    if not options and language_code(language) != "en":
        raise InputError(f"'{name}' takes no language but English. Use a multilingual Whisper.")
    if options and not options["language"]:
        hint = suggest(language.lower(), TO_LANGUAGE_CODE)
        raise InputError(f"'{name}' has no language '{language}'. {hint}")


def _is_loop(text: str) -> bool:
    """Characters count as one byte each, since UTF-8 makes any Georgian text compress well."""
    codes = {character: code % 256 for code, character in enumerate(dict.fromkeys(text))}
    content = bytes(map(codes.__getitem__, text))
    return len(content) > _LOOP_COMPRESSION * len(zlib.compress(content))
