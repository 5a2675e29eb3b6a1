"""What a corpus holds, by group: its totals, and how much is sung at each semitone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.groups import ALL_CLIPS, UNKNOWN, read_groups
from fairtone.corpus.manifest import Corpus
from fairtone.corpus.survey import SEMITONES, ClipPitch, Survey, read_pitch
from fairtone.errors import InputError, suggest
from fairtone.pitch import midi_to_hz, note_name

UNITS = ("seconds", "notes")
Grouping = str | Sequence[str] | None


@dataclass(frozen=True)
class PitchHistogram:
    """How many seconds or notes each group sings at each semitone."""

    by: str
    unit: str
    pitches_midi: list[int]
    amounts: dict[str, list[float] | None]
    """One amount for each of `pitches_midi`, or None for a group with no pitch labels."""
    clips: int
    counted_clips: int
    model_labelled_clips: int = 0
    is_synthetic: bool = False

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "PitchHistogram":
        return cls(**record)

    @property
    def marks(self) -> list[str]:
        """The labels, such as "synthetic", that must be shown with these figures."""
        marks = ["synthetic"] if self.is_synthetic else []
        if self.model_labelled_clips:
            partly = "partly " if self.model_labelled_clips < self.counted_clips else ""
            marks.append(f"{partly}model-labelled")
        return marks

    @property
    def distributions(self) -> dict[str, np.ndarray]:
        """For each group that sings, the fraction of its own singing at each pitch."""
        return {name: sung / sung.sum() for name, sung in self._sung().items()}

    @property
    def shares(self) -> dict[str, np.ndarray]:
        """Each group's fraction of all singing at each pitch; NaN where nobody sings."""
        sung = self._sung()
        total = np.sum(list(sung.values()), axis=0)
        return {name: own / np.where(total > 0, total, np.nan) for name, own in sung.items()}

    def median_midi(self, group: str) -> int | None:
        up_to = np.cumsum(self.amounts[group] or [0])
        return self.pitches_midi[np.searchsorted(up_to, up_to[-1] / 2)] if up_to[-1] else None

    def overlap(self, first: str, second: str) -> float | None:
        """Return the area that two groups' distributions share, from 0 (none) to 1 (identical)."""
        found = self.distributions
        if first not in found or second not in found:
            return None
        return float(np.minimum(found[first], found[second]).sum())

    def to_dataframe(self) -> pd.DataFrame:
        """Return a row for each pitch, with each group's amount and its share of that pitch."""
        columns: dict[str, Any] = {
            "Note": [note_name(pitch) for pitch in self.pitches_midi],
            "MIDI": self.pitches_midi,
            "Hz": midi_to_hz(self.pitches_midi).round(1),
        }
        for name, share in self.shares.items():
            columns[f"{name} ({self.unit})"] = self.amounts[name]
            columns[f"{name} (% of pitch)"] = (100 * share).round(1)
        return pd.DataFrame(columns)

    def _sung(self) -> dict[str, np.ndarray]:
        return {name: np.array(sung) for name, sung in self.amounts.items() if sung and any(sung)}


def available_units(corpus: Corpus, survey: Survey) -> list[str]:
    """Return the units that some clip can be counted in, the one that covers most clips first."""
    found = [survey.pitches.get(clip.name, ClipPitch()) for clip in corpus.clips]
    counts = Counter(unit for unit in UNITS for one in found if getattr(one, unit) is not None)
    return [unit for unit, _ in counts.most_common()]


def pitch_histogram(
    corpus: Corpus, by: Grouping, *, survey: Survey | None = None, unit: str | None = None
) -> PitchHistogram:
    """Add up each group's singing at each semitone, in the unit that most clips allow."""
    survey = survey or Survey({}, {clip.name: read_pitch(clip) for clip in corpus.clips})
    unit = unit or [*available_units(corpus, survey), *UNITS][0]
    if unit not in UNITS:
        raise InputError(f"Pitch cannot be counted in '{unit}'. {suggest(unit, UNITS)}")
    title, groups = _groups(corpus, by)
    totals, counted = {}, []
    for name, members in groups.items():
        found = (survey.pitches.get(corpus.clips[row].name, ClipPitch()) for row in members)
        if usable := [pitch for pitch in found if getattr(pitch, unit) is not None]:
            totals[name] = np.sum([getattr(pitch, unit) for pitch in usable], axis=0).round(3)
            counted += usable
    sung = np.flatnonzero(sum(totals.values(), np.zeros(SEMITONES)))
    pitches = list(range(sung[0], sung[-1] + 1)) if len(sung) else []
    return PitchHistogram(
        by=title,
        unit=unit,
        pitches_midi=pitches,
        amounts={n: totals[n][pitches].tolist() if n in totals else None for n in groups},
        clips=len(corpus.clips),
        counted_clips=len(counted),
        model_labelled_clips=sum(pitch.is_model_labelled for pitch in counted),
        is_synthetic=corpus.is_synthetic,
    )


def group_totals(corpus: Corpus, by: Grouping, survey: Survey) -> pd.DataFrame:
    """Return each group's clips, minutes, speakers and notes. An unknown total is NA, not 0."""
    title, groups = _groups(corpus, by)
    speakers = corpus.rows["speaker"].to_numpy() if "speaker" in corpus.rows else None
    rows = []
    for members in groups.values():
        names = [corpus.clips[row].name for row in members]
        lengths_s = [survey.durations_s[name] for name in names if name in survey.durations_s]
        found = (survey.pitches.get(name, ClipPitch()) for name in names)
        own = [pitch for pitch in found if not pitch.is_model_labelled]
        notes = [pitch.notes.sum() for pitch in own if pitch.notes is not None]
        named = set() if speakers is None else set(speakers[members]) - {""}
        rows.append(
            {
                "Clips": len(names),
                "Minutes": sum(lengths_s) / 60 if lengths_s else None,
                "Speakers": len(named) or None,
                "Pitch-labelled": sum(p.notes is not None or p.seconds is not None for p in own),
                "Notes": sum(notes) if notes else None,
            }
        )
    table = pd.DataFrame(rows).astype(
        {"Minutes": "Float64", "Speakers": "Int64", "Notes": "Int64"}
    )
    table.insert(0, title or "group", list(groups))
    return table


def _groups(corpus: Corpus, by: Grouping) -> tuple[str, dict[str, np.ndarray]]:
    """Return the grouping's title and each group's rows, named and ordered as in an audit."""
    keys = [corpus.column(name) for name in ([by] if isinstance(by, str) else by or [])]
    every_row = np.arange(len(corpus.clips))
    if not keys:
        return "", {ALL_CLIPS: every_row}
    cells = corpus.rows[keys]
    if cells.map(str.casefold).isin(["", UNKNOWN]).any(axis=1).all():
        return ", ".join(keys), {UNKNOWN: every_row}
    labels = read_groups(cells, keys)
    named = [*enumerate(labels.names), (-1, UNKNOWN)]
    groups = {name: every_row[labels.codes == code] for code, name in named}
    return ", ".join(keys), {name: rows for name, rows in groups.items() if len(rows)}
