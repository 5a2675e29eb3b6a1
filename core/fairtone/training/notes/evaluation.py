"""The audit's tables for a run's final model, from cached samples."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from fairtone.auditing.record import lead_metric
from fairtone.auditing.run import Pairs, Reference, error_table, pitch_table, score_table
from fairtone.auditing.shifts import shift_scores
from fairtone.auditing.systems import Estimate, Listener
from fairtone.corpus.cache import CachedCorpus, Example
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.models.transcription.decoding import decode
from fairtone.models.transcription.transcriber import Transcriber
from fairtone.training.notes.recipe import CorpusSettings
from fairtone.training.notes.shifts import cached_copies


def audio_of(example: Example) -> Audio:
    return Audio(np.array(example.samples), SAMPLE_RATE_HZ)


def listener(transcriber: Transcriber, attributes: Mapping[str, str]) -> Listener:
    def listen(audio: Audio) -> Estimate:
        frames = transcriber.frames(audio, attributes)
        return Estimate(decode(frames, transcriber.thresholds), frames.raw_pitch_track)

    return listen


def has_labels(example: Example) -> bool:
    return example.notes is not None or example.track is not None


def evenly(count: int, limit: int | None) -> np.ndarray:
    """Return at most ``limit`` of ``count`` places, spread from first to last."""
    kept = count if limit is None else min(count, limit)
    return ((np.arange(kept) + 0.5) * count / max(kept, 1)).astype(int)


def audit_tables(
    clips: CachedCorpus,
    material: CorpusSettings,
    listener_for: Callable[[int], Listener],
    range_midi: tuple[float, float],
) -> dict[str, pd.DataFrame]:
    """``listener_for`` takes a clip's row, since a model may depend on its group."""
    names = clips.rows["audio"]
    pairs: Pairs = {
        names[row]: (Reference(example.notes, example.track), listener_for(row)(audio_of(example)))
        for row, example in enumerate(clips.examples)
        if has_labels(example)
    }
    scores = {name: reference.score(estimate) for name, (reference, estimate) in pairs.items()}
    results = score_table(clips.corpus, scores).assign(audio=names)[names.isin(pairs)]
    tables, metric = {"results": results}, lead_metric(results)
    if material.details:
        tables |= {"pitches": pitch_table(pairs, metric), "errors": error_table(pairs, range_midi)}
    if material.shift_clips_per_speaker and clips.corpus.splits == ["test"]:
        scored = clips.rows.loc[results.index[results[metric].notna()]]
        rows = _some_of_each_speaker(scored, material.shift_clips_per_speaker)
        tables["shifts"] = _shift_table(clips, rows, listener_for, metric)
    return tables


def _shift_table(
    clips: CachedCorpus, rows: list[int], listener_for: Callable[[int], Listener], metric: str
) -> pd.DataFrame:
    found = []
    for row in rows:
        example = clips.examples[row]
        reference = Reference(example.notes, example.track)
        for shift in shift_scores(
            cached_copies(audio_of(example)), reference, listener_for(row), metric
        ):
            found.append({"audio": clips.rows["audio"][row], **shift})
    columns = ["audio", "semitones", "round_trip", "score"]
    return pd.DataFrame(found, columns=columns).astype({"score": float})


def _some_of_each_speaker(rows: pd.DataFrame, count: int) -> list[int]:
    """Clips with no speaker count as one speaker's."""
    speakers = rows.get("speaker", pd.Series("", rows.index))
    own_rows = rows.groupby(speakers).groups.values()
    return sorted(row for own in own_rows for row in own[evenly(len(own), count)])
