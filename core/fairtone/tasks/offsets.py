"""How far a clip's whole estimate lies from its reference, in pitch and in time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack
from fairtone.tasks.melody import Melody

_MAX_LAG_S = 0.5
_NEAR_S = 0.04
_TRACK_LAGS_S = np.array(sorted(np.arange(-20, 21) / 100, key=abs))
_BOTH_WAYS = np.array([[-1], [1]])
_FEWEST_NOTES = 3
_LEAST_MATCHED_SHARE = 0.3
# Held notes fit almost as well at any lag, so a lag must fit clearly better than none.
_LEAST_GAIN = 0.03


def offsets_table(
    references: Mapping[str, Melody], estimates: Mapping[str, Melody]
) -> pd.DataFrame:
    """Return each clip's ``semitones`` and ``time_s``: estimate minus reference, or else NaN."""
    rows = []
    for name, estimate in estimates.items():
        reference = references[name]
        if reference.notes is not None and estimate.notes is not None:
            rows.append((name, *_note_offsets(reference.notes, estimate.notes)))
        elif reference.track and estimate.track:
            rows.append((name, *_track_offsets(reference.track, estimate.track.with_guesses())))
    table = pd.DataFrame(rows, columns=["audio", "semitones", "time_s"])
    return table.astype({"semitones": float, "time_s": float}).round(4)


def _note_offsets(reference: Notes, estimate: Notes) -> tuple[float, float]:
    """Find the lag at which most onsets coincide, and compare the pitches of those notes."""
    firsts, ends = np.searchsorted(estimate.onset_s, reference.onset_s + _MAX_LAG_S * _BOTH_WAYS)
    pairs = [(row, at) for row in range(len(reference)) for at in range(firsts[row], ends[row])]
    if not pairs:
        return np.nan, np.nan
    rows, columns = np.array(pairs).T
    lags_s = estimate.onset_s[columns] - reference.onset_s[rows]
    below, above = np.searchsorted(np.sort(lags_s), lags_s + _NEAR_S * _BOTH_WAYS)
    # Of lags that fit equally well, the shortest counts.
    is_matched = np.abs(lags_s - lags_s[np.argmax(above - below - np.abs(lags_s))]) <= _NEAR_S
    if is_matched.sum() < max(_FEWEST_NOTES, _LEAST_MATCHED_SHARE * len(reference)):
        return np.nan, np.nan
    apart = estimate.pitch_midi[columns] - reference.pitch_midi[rows]
    return float(np.median(apart[is_matched])), float(np.median(lags_s[is_matched]))


def _track_offsets(reference: PitchTrack, estimate: PitchTrack) -> tuple[float, float]:
    time_s = reference.voiced_time_s
    fits = []
    for lag_s in _TRACK_LAGS_S:
        apart = estimate.at(time_s + lag_s) - reference.voiced_midi
        apart = apart[~np.isnan(apart)]
        if len(apart):
            semitones = float(np.median(apart))
            share = np.sum(np.abs(apart - semitones) < 0.5) / len(time_s)
            fits.append((share + _LEAST_GAIN * (lag_s == 0), semitones, float(lag_s)))
    share, semitones, lag_s = max(fits, key=lambda fit: fit[0], default=(0, 0, 0))
    return (semitones, lag_s) if share >= _LEAST_MATCHED_SHARE else (np.nan, np.nan)
