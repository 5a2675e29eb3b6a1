"""Where a corpus's groups sing, in words."""

import pandas as pd

from fairtone.corpus.groups import UNKNOWN
from fairtone.corpus.statistics import PitchHistogram
from fairtone.pitch import midi_to_hz, note_name
from fairtone.wording import listed


def pitch_finding(histogram: PitchHistogram) -> str:
    """Say in one sentence where the groups sing, and how much pitch they have in common."""
    sung = histogram.distributions
    if not sung:
        return "Pitch is not available: no clip has notes or a pitch track with anything sung."
    names = [name for name in sung if name != UNKNOWN] or [UNKNOWN]
    median = {name: histogram.median_midi(name) or 0 for name in names}
    names.sort(key=median.__getitem__)
    low, high = names[0], names[-1]
    subject = _median_title(histogram)
    if len(names) == 1:
        return f"{subject} is {_named(median[low])} for {low}."
    verb, link, whose = ("is", "and", "their")
    if len(names) > 2:
        verb, link, whose = ("runs from", "to", "those two")
    return (
        f"{subject} {verb} {_named(median[low])} for {low} {link} {_named(median[high])} for "
        f"{high}, and {whose} distributions overlap by {histogram.overlap(low, high):.0%}."
    )


def pitch_coverage(histogram: PitchHistogram) -> str:
    """Say which clips a histogram rests on, and which groups it cannot show."""
    clips = f"{histogram.counted_clips:,} of {histogram.clips:,} clips"
    sentences = [f"{histogram.unit.capitalize()} at the nearest semitone, from {clips}."]
    if histogram.model_labelled_clips:
        sentences.append(f"Model-labelled clips: {histogram.model_labelled_clips:,}.")
    if missing := [name for name, sung in histogram.amounts.items() if sung is None]:
        sentences.append(f"Not available for {listed(missing)}.")
    return " ".join(sentences)


def with_medians(totals: pd.DataFrame, histogram: PitchHistogram) -> pd.DataFrame:
    """Add each group's median pitch to `group_totals`, rounded for display."""
    medians = map(histogram.median_midi, totals.iloc[:, 0])
    named = pd.array([None if pitch is None else _named(pitch) for pitch in medians], "string")
    return totals.round(1).assign(**{_median_title(histogram): named})


def _median_title(histogram: PitchHistogram) -> str:
    return "Median pitch" + (f" ({', '.join(histogram.marks)})" if histogram.marks else "")


def _named(pitch_midi: int) -> str:
    return f"{note_name(pitch_midi)} ({float(midi_to_hz(pitch_midi)):.0f} Hz)"
