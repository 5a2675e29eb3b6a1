"""The controls for what a reviewer asks next: confounders, a second unit, and study size."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from components.address import pick_many, pick_or_none, pick_value
from components.common import say
from fairtone.auditing import Options, Result
from fairtone.report.audit import adjusted_finding


def pick_questions(options: Options, columns: Sequence[str], key: str) -> Options:
    """Return the options with these choices. ``key`` names the result or table."""
    others = [name for name in columns if name not in (*options.by, options.speaker)]
    adjust = pick_many(
        "Hold equal",
        others,
        f"adjust_{key}",
        placeholder="Nothing",
        help="See how much of the gap is left among clips that are alike in these columns, such "
        "as the noise or the room. This observes, while Why experiments.",
    )
    second_unit = pick_or_none(
        "Rows also belong to",
        others,
        f"second_unit_{key}",
        options.second_unit,
        placeholder="Nothing else",
        help="A trial's other speaker, or a song that many clips share. Intervals then count "
        "both. Sentences that a group repeats are counted anyway.",
    )
    points = pick_value(
        st.number_input,
        "Speakers needed for a gap of",
        f"needed_{key}",
        None,
        min_value=0.1,
        step=1.0,
        format="%g",
        placeholder="Points, such as 5",
        help="Plan a study: how many speakers would find a gap this large four times in five? "
        "Give it in points, or in the scores' own unit if they are no percentages.",
    )
    needed = points and points / 100
    return replace(options, adjust=tuple(adjust), second_unit=second_unit, speakers_needed=needed)


def say_adjusted(result: Result, metric: str) -> None:
    """Answer beside the headline, which an adjusted gap may overturn."""
    if not result.options.system and (gaps := result.metrics[metric]).adjusted:
        say(adjusted_finding(gaps, metric), title="Adjusted")
