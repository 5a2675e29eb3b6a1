"""The study of front-ends and singers, in words and as tables."""

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.cultures.standings import percent
from fairtone.studies.frontends.singers import MEETING_SEMITONES, OCTAVE, Figures, Singers

KEY = (
    "Brackets are 95% intervals over singers and seeds, not corrected for the number of "
    "front-ends. The gap is men's score minus women's. Moving a recording moves its formants too."
)


def pitch_finding(singers: Singers) -> str:
    lowered, control = singers.changes(-OCTAVE), singers.changes(-OCTAVE, round_trip=True)
    first = next(iter(lowered))
    return (
        f"With {LABELS[first]}, lowering the same singers by an octave changes {singers.metric} "
        f"by {percent(lowered[first].value, '+')} points; moving them down and back changes it by "
        f"{100 * control[first].value.value:+z.1f}. "
        + _against_first(singers.lowered_scores, "An octave down, these beat", "These fall below")
    )


def gap_finding(singers: Singers) -> str:
    first = next(iter(singers.gaps))
    people = singers.results.groupby("gender")["speaker"].nunique()
    counts = " and ".join(f"{count} {gender}" for gender, count in people.items())
    return (
        f"With {LABELS[first]}, men's {singers.metric} minus women's is "
        f"{percent(singers.gaps[first].value, '+')} points, from {counts} singers. "
        f"With men moved up {MEETING_SEMITONES} semitones and women down as far, it is "
        f"{percent(singers.met_gaps[first].value, '+')}. "
        + _against_first(
            singers.gaps, "The gap is kinder to men than with", "It is harder on men than with"
        )
    )


def pitch_table(singers: Singers) -> pd.DataFrame:
    return _table(
        {
            f"{singers.metric} (%)": _values(singers.scores, sign=""),
            "Octave down (points)": _values(singers.changes(-OCTAVE)),
            **_differences(singers.lowered_scores, "Score there"),
            "Down and back": _values(singers.changes(-OCTAVE, round_trip=True)),
            "Octave up": _values(singers.changes(OCTAVE)),
        }
    )


def gap_table(singers: Singers) -> pd.DataFrame:
    ranges = {name: figure.seed_range for name, figure in singers.gaps.items()}
    return _table(
        {
            "Gap (points)": _values(singers.gaps),
            "Range of seeds": {
                name: f"{100 * low:+z.1f} to {100 * high:+z.1f}"
                for name, (low, high) in ranges.items()
            },
            **_differences(singers.gaps, "Gap"),
            f"Men +{MEETING_SEMITONES}, women -{MEETING_SEMITONES}": _values(singers.met_gaps),
        }
    )


def _against_first(figures: Figures, above: str, below: str) -> str:
    first = LABELS[next(iter(figures))]
    shown = {name: f.from_first for name, f in figures.items() if f.from_first.excludes_zero}
    sentences = []
    for words, sign in ((above, 1), (below, -1)):
        sizes = {LABELS[name]: 100 * sign * change.value for name, change in shown.items()}
        ranked = sorted(sizes.items(), key=lambda item: -item[1])
        if names := [f"{name} by {size:.1f}" for name, size in ranked if size > 0]:
            sentences.append(f"{words} {first}: {', '.join(names)}.")
    return " ".join(sentences) or f"No other front-end can be told from {first} in this."


def _values(figures: Figures, sign: str = "+") -> dict[str, str]:
    return {name: percent(figure.value, sign) for name, figure in figures.items()}


def _differences(figures: Figures, what: str) -> dict[str, dict[str, str]]:
    first, *others = figures
    changes = {name: percent(figures[name].from_first, "+") for name in others}
    return {f"{what}, against {LABELS[first]}": {first: "", **changes}}


def _table(columns: dict[str, dict[str, str]]) -> pd.DataFrame:
    return pd.DataFrame(columns).rename(index=LABELS).reset_index(names="Front-end")
