"""How the clips were scored, in words."""

from collections.abc import Callable, Mapping
from typing import Any

from fairtone.wording import counted, listed

METRIC_MEANINGS = {
    "COn": "F1 of notes whose onset is within 50 ms of the reference.",
    "COnP": "F1 of notes whose onset is within 50 ms and whose pitch is within 50 cents.",
    "COnPOff": "F1 of notes with the right onset and pitch, whose offset is also within 50 ms "
    "or a fifth of the note's length, whichever is more.",
    "RPA": "Raw pitch accuracy: the share of sung frames whose pitch is within 50 cents.",
}

_NOTES: dict[str, Callable[[Any], str]] = {
    "normalised_text": lambda _: (
        "Texts were normalised before scoring: letter case, punctuation, event tags and the "
        "spelling of numbers do not count. To score them as they are, ask for raw text "
        "(--raw-text)."
    ),
    "raw_text": lambda _: "Texts were scored as they are, so letter case and punctuation count.",
    "normaliser": lambda name: (
        f"Texts were normalised by '{name}' before scoring, and not by Fairtone's own rules."
    ),
    "unread_numerals": lambda clips: (
        f"In {counted(clips, 'clip')} a numeral stands opposite words, and its readings are not "
        "known in that language. Such errors may be spelling alone, so the rate is also given "
        "without numerals. If the table has no 'language' column, add one."
    ),
    "empty_hypotheses": lambda clips: (
        f"The hypothesis is empty for {counted(clips, 'clip')}. "
        "Everything in such a clip counts as missed."
    ),
    "empty_references": lambda clips: (
        f"The reference is empty for {counted(clips, 'clip')}. Whatever was recognised in such a "
        "clip counts as inserted, as it does in jiwer. Remove those rows if they are unlabelled."
    ),
    "unspaced_clips": lambda clips: (
        f"WER leaves out {counted(clips, 'clip')} in scripts without spaces."
    ),
    "clips_by_character": lambda clips: (
        f"WER/CER counts characters for {counted(clips, 'clip')} in tonal languages or in scripts "
        "without spaces, and words for the rest. The two are not equally hard, so a gap between "
        "languages is partly one of units."
    ),
    "empty_predictions": lambda clips: (
        f"The prediction is empty for {counted(clips, 'clip')}. Such clips count as wrong."
    ),
    "unknown_predictions": lambda uses: (
        f"The prediction for {counted(uses.total(), 'clip')} is no class of the labels, and "
        f"counts as wrong: {listed(list(uses))}."
    ),
    "merged_labels": lambda spelling_of: (
        "Labels that differ in case or spacing are one class: "
        f"{listed([f'{old} as {new}' for old, new in spelling_of.items()])}."
    ),
    "classes_held": lambda counts: (
        "Groups hold different classes, and each group's macro-F1 is over its own: "
        f"{listed([f'{name} has {own} of {total}' for name, (own, total) in counts.items()])}. "
        "A gap may come from the classes rather than the speakers."
    ),
}


def scoring_notes(caveats: Mapping[str, Any]) -> list[str]:
    """Word a metric's `caveats`. A count of zero needs no note."""
    return [_NOTES[kind](value) for kind, value in caveats.items() if value]
