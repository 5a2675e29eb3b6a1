"""Augmentation that varies the properties in which the groups were measured to differ."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from fairtone.corpus.bins import with_bins
from fairtone.corpus.groups import read_groups
from fairtone.corpus.manifest import corpus_of_dataframe, read_manifest
from fairtone.errors import InputError, suggest
from fairtone.interventions.catalogue import INTERVENTIONS, measure
from fairtone.interventions.formants import Formants
from fairtone.interventions.measuring import Measurements, median, towards
from fairtone.interventions.pitch import Pitch
from fairtone.io.audio import Audio
from fairtone.mitigation.effects import (
    Effect,
    Gain,
    WhiteNoise,
    apply_stages,
    on_device,
    stages_of,
)
from fairtone.mitigation.voice import FormantShift, Transposition

PROPERTIES = ("formants", "pitch", "level", "noise")
_CLIPS_PER_GROUP = 100
# Noise this faint changes nothing that a model hears.
_FAINTEST_SNR_DB = 60.0

Range = tuple[float, float]


class Change(NamedTuple):
    """What is done to one example."""

    formant_ratio: float = 1.0
    semitones: float = 0.0
    gain_db: float = 0.0
    snr_db: float = math.inf

    def effects(self, sample_count: int) -> list[Effect | None]:
        # A transposition moves the formants too.
        ratio = self.formant_ratio / 2 ** (self.semitones / 12)
        return [
            Transposition.by(self.semitones, sample_count) if self.semitones else None,
            FormantShift(ratio) if ratio != 1 else None,
            WhiteNoise(10 ** (-self.snr_db / 10)) if self.snr_db < math.inf else None,
            Gain(10 ** (self.gain_db / 20)) if self.gain_db else None,
        ]


class Augmentation(nn.Module):
    """Changes rows of a batch of 16 kHz audio at random, on the device that holds it.

    Call it as ``augmentation(audio, lengths=None)``, with audio of the shape (batch, samples)
    and each row's length in samples. Timing stays, so transcripts and classes still hold. In
    evaluation mode it changes nothing. The first four parameters are the lowest and the highest
    value to draw.

    Parameters
    ----------
    formant_ratio
        The factor for the formants' frequencies.
    semitones
        The change of pitch. It rises with the formants, as it does from voice to voice. If your
        labels are pitches, add the module's ``changes[i].semitones`` to those of row ``i``.
    gain_db
        The change of level.
    snr_db
        The signal-to-noise ratio of added white noise. None adds no noise.
    chance
        The share of the rows that are changed. The rest keep the model good at unchanged voices.
    """

    def __init__(
        self,
        *,
        formant_ratio: Range = (1, 1),
        semitones: Range = (0, 0),
        gain_db: Range = (0, 0),
        snr_db: Range | None = None,
        chance: float = 0.5,
    ) -> None:
        super().__init__()
        self.ranges = {"formant_ratio": formant_ratio, "semitones": semitones, "gain_db": gain_db}
        if snr_db is not None:
            self.ranges["snr_db"] = snr_db
        for name, ends in self.ranges.items():
            if np.shape(ends) != (2,):
                raise InputError(f"'{name}' is {ends!r}. Give the lowest and the highest value.")
        for ratio, shift in zip(formant_ratio, semitones, strict=True):
            Formants(ratio), Pitch(shift)  # These refuse values that no voice has.
        if not 0 <= chance <= 1:
            raise InputError(f"'chance' is {chance!r}. Give a share from 0 to 1.")
        self.chance, self.changes = chance, list[Change]()

    @classmethod
    def from_corpus(
        cls,
        corpus: str | os.PathLike[str] | pd.DataFrame,
        by: str,
        properties: Sequence[str] = PROPERTIES,
        strength: float = 1.0,
    ) -> Self:
        """Set the ranges so that the typical train clip can reach every group's median.

        The measurements are those of `explain`, on the train and valid splits alone.

        Parameters
        ----------
        corpus, by
            A manifest's path or a DataFrame, and the column that names the groups.
        properties
            Which of ``formants``, ``pitch``, ``level`` and ``noise`` to vary.
        strength
            A factor for the ranges. Above 1, they reach past the groups' medians.
        """
        opened = (
            corpus_of_dataframe(corpus)
            if isinstance(corpus, pd.DataFrame)
            else read_manifest(os.fspath(corpus))
        )
        if "train" not in opened.splits:
            raise InputError("The corpus has no train split, and test clips must set no range.")
        rows = opened.rows[opened.rows["split"].isin(["train", "valid"])]
        groups, is_train = read_groups(*with_bins(rows, [by])).codes, rows["split"] == "train"
        clips = [opened.clips[number] for number in rows.index]
        medians = group_medians(lambda n: clips[n].load_audio(), groups, is_train.to_numpy())
        return cls.spanning(*medians, properties, strength)

    @classmethod
    def spanning(
        cls,
        start: Measurements,
        groups: Sequence[Measurements],
        properties: Sequence[str],
        strength: float,
    ) -> Self:
        properties = [properties] if isinstance(properties, str) else properties
        for name in set(properties) - set(PROPERTIES):
            raise InputError(f"There is no property '{name}'. {suggest(name, PROPERTIES)}")
        targets = [towards(start, group, strength) for group in groups]

        def span(name: str) -> Range:
            kind = INTERVENTIONS[name]
            changes = [kind()]
            for target in targets if name in properties else ():
                # A property that cannot be measured, such as the pitch of traffic, is not varied.
                with suppress(InputError):
                    changes.append(kind.between(start, target))
            settings = [value for change in changes for value in vars(change).values()]
            return min(settings), max(settings)

        noisiest_db, _ = span("noise")
        return cls(
            formant_ratio=span("formants"),
            semitones=span("pitch"),
            gain_db=span("level"),
            snr_db=(noisiest_db, _FAINTEST_SNR_DB) if noisiest_db < _FAINTEST_SNR_DB else None,
        )

    def forward(self, audio: Tensor, lengths: Tensor | None = None) -> Tensor:
        if audio.ndim != 2:
            raise InputError(f"'audio' has the shape {tuple(audio.shape)}. Give (batch, samples).")
        if not audio.is_floating_point():
            raise InputError(f"'audio' is {audio.dtype}. Give floats from -1 to 1.")
        if lengths is not None:
            lengths = torch.as_tensor(lengths, device=audio.device)
            if lengths.is_floating_point() or lengths.shape != audio.shape[:1]:
                raise InputError("'lengths' must be a whole number of samples for each row.")
        rng = np.random.default_rng(int(torch.randint(2**62, (), device="cpu")))
        self.changes = [self.draw(rng) if self.training else Change() for _ in audio]
        if not (stages := stages_of([change.effects(audio.shape[1]) for change in self.changes])):
            return audio
        if lengths is None:
            lengths = torch.full((len(audio),), audio.shape[1], device=audio.device)
        return apply_stages(audio, lengths, on_device(stages, audio.device))

    def draw(self, rng: np.random.Generator) -> Change:
        if rng.random() >= self.chance:
            return Change()
        shares = {name: rng.random() for name in self.ranges}
        shares["formant_ratio"] = shares["semitones"]
        pairs = self.ranges.items()
        return Change(**{name: low + shares[name] * (high - low) for name, (low, high) in pairs})

    def extra_repr(self) -> str:
        return ", ".join(
            f"{name}=({low:.3g}, {high:.3g})" for name, (low, high) in self.ranges.items()
        )


def group_medians(
    audio_of: Callable[[int], Audio], groups: np.ndarray, is_train: np.ndarray
) -> tuple[Measurements, list[Measurements]]:
    """Measure some clips, and return the median of the train clips and that of each group."""

    def typical(is_member: np.ndarray) -> Measurements:
        # Evenly spaced clips could all be of the same vowel or sentence.
        members = np.random.default_rng(0).permutation(np.flatnonzero(is_member))
        return median([measure(audio_of(number)) for number in members[:_CLIPS_PER_GROUP]])

    codes = np.unique(groups[groups >= 0])
    return typical(is_train), [typical(groups == code) for code in codes]
