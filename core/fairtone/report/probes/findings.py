"""ABX and the interval test in plain words and display tables, for the terminal and the app."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.cultures.standings import percent
from fairtone.studies.probes.abx import Abx
from fairtone.studies.probes.estimates import Scores
from fairtone.studies.probes.intervals import SNR_DB
from fairtone.studies.recognition.standings import BASELINE
from fairtone.studies.tradeoffs.contrasts import Estimate
from fairtone.wording import counted

_MAX_GROUP_COLUMNS = 4
_MEASURE_NOTE = (
    "ABX measures distances between features, and chance is 50%. LEAF and SincNet are untrained "
    "here, and a trained model may find what a distance misses."
)
_PCEN_NOTE = "PCEN, in Mel + PCEN and the paper's LEAF, suppresses steady sound by design."
INTERVAL_NOTES = (
    f"The tones are synthetic. X has A's pitch in another timbre and level, and noise lies "
    f"{SNR_DB[0]} to {SNR_DB[1]} dB below each tone. The shruti is the smallest, 21.5 cents.",
    "In brackets: 95% intervals over trials, not corrected for the number of front-ends.",
    f"{_MEASURE_NOTE} {_PCEN_NOTE}",
)


@dataclass(frozen=True, eq=False)
class AbxFindings:
    run: Abx
    over_syllables: Scores
    over_speakers: Scores

    @classmethod
    def of(cls, run: Abx, by: Sequence[str] = ("speaker",)) -> "AbxFindings":
        return cls(run, run.over_syllables(by), run.over_speakers(by))

    @property
    def groups_have_speakers(self) -> bool:
        """Whether every group has the two speakers that an interval over speakers needs."""
        groups = next(iter(self.over_speakers.values())).groups.values()
        return all(group.low is not None for group in groups)

    @property
    def by_group(self) -> Scores:
        return self.over_speakers if self.groups_have_speakers else self.over_syllables

    @property
    def headline(self) -> str:
        sentences = [f"{self.run.task.title}: {ranking(self.over_syllables)}"]
        best = self.over_speakers[_best(self.over_speakers)].against_mel
        if best and best.low is not None:
            verdict = (
                "The lead holds" if best.excludes_zero else "It may not hold for other voices"
            )
            speakers = counted(self.run.speakers, "speaker")
            sentences.append(f"{verdict}: over {speakers} it is {percent(best, '+')}.")
        return " ".join([*sentences, group_finding(self.by_group)]).strip()

    @property
    def table(self) -> pd.DataFrame:
        table = frontend_table(self.over_syllables, self.by_group)
        if self.run.speakers > 1 and "Against mel (points)" in table:
            wider = [_text(found.against_mel, "+") for found in self.over_speakers.values()]
            table.insert(3, "The same, over speakers", wider)
        return table

    @property
    def caveats(self) -> list[str]:
        run, shared = self.run, self.run.task.contrast.shared
        units = (
            f"{counted(int(run.triples.sum()), 'triple')}. In brackets: 95% intervals over "
            f"{counted(run.syllable_sets, shared)}, which hold for "
            f"{'this speaker' if run.speakers == 1 else f'these {run.speakers:,} speakers'} alone "
            "and are not corrected for the number of front-ends."
        )
        if self.groups_have_speakers:
            units += " The intervals of groups and gaps are over speakers."
        notes = [units, f"{_MEASURE_NOTE} {_PCEN_NOTE}" if _has_pcen(run) else _MEASURE_NOTE]
        if run.task.across:
            notes.append("A triple counts for X's speaker, though A and B are another's.")
        if unused := int((run.triples == 0).sum()):
            notes.append(f"No triple was found for {counted(unused, 'clip')}, left out of scores.")
        return ["The voices are synthetic."] * run.is_synthetic + notes


def ranking(scores: Scores) -> str:
    """Say which front-end scores highest, and how it stands against mel."""
    best = _best(scores)
    found = scores[best]
    if len(scores) == 1:
        return f"{LABELS[best]} scores {found.overall.value:.1%}."
    if len({round(other.overall.value, 9) for other in scores.values()}) == 1:
        return f"every front-end scores {found.overall.value:.1%}."
    start = f"{LABELS[best]} scores highest, {found.overall.value:.1%}"
    if found.against_mel is None:
        return f"{start}."
    doubt = "" if found.against_mel.excludes_zero else ", which may be chance"
    mel = f"{scores[BASELINE].overall.value:.1%}"
    return f"{start} against mel's {mel}: {percent(found.against_mel, '+')} points{doubt}."


def group_finding(scores: Scores) -> str:
    name = BASELINE if BASELINE in scores else _best(scores)
    if not scores[name].gap:
        return ""
    groups = scores[name].groups
    worst, *_, best = sorted(groups, key=lambda group: groups[group].value)
    return (
        f"With {LABELS[name]}, {worst} scores {groups[worst].value:.1%} and {best} "
        f"{groups[best].value:.1%}."
    )


def frontend_table(scores: Scores, by_group: Scores | None = None) -> pd.DataFrame:
    """Return a row a front-end. The gaps are those of ``by_group``, if it is given."""
    rows = [
        {
            "Front-end": LABELS[name],
            "ABX (%)": percent(found.overall),
            "Against mel (points)": _text(found.against_mel, "+"),
            "Gap (points)": None if grouped.gap is None else percent(Estimate(grouped.gap)),
            "Gap against mel's": _text(grouped.gap_against_mel, "+"),
        }
        for (name, found), grouped in zip(
            scores.items(), (by_group or scores).values(), strict=True
        )
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def group_table(scores: Scores) -> pd.DataFrame:
    """Return each group's score. Few groups go across, and many go down."""
    table = pd.DataFrame(
        {
            LABELS[name]: {group: percent(score) for group, score in found.groups.items()}
            for name, found in scores.items()
        }
    )
    table = table.T if len(table) <= _MAX_GROUP_COLUMNS else table
    return table.reset_index(names="ABX (%)", allow_duplicates=True)


def overview_table(
    tests: dict[str, Scores], published: Mapping[str, Mapping[str, float]] | None = None
) -> pd.DataFrame:
    """Return a row a front-end and a column a test, with any published percentage beside it."""
    columns: dict[str, dict[str, str]] = {}
    for title, scores in tests.items():
        columns[title] = {LABELS[name]: percent(found.overall) for name, found in scores.items()}
        if printed := (published or {}).get(title):
            shown = {LABELS[name]: f"{value:.1f}" for name, value in printed.items()}
            columns[f"{title}, published"] = shown
    return pd.DataFrame(columns).reset_index(names="ABX (%)")


def interval_finding(interval: str, scores: Scores) -> str:
    return f"{interval}, on synthetic tones: {ranking(scores)} {group_finding(scores)}".strip()


def _best(scores: Scores) -> str:
    return max(scores, key=lambda name: scores[name].overall.value)


def _has_pcen(run: Abx) -> bool:
    return "mel_pcen" in run.right or ("leaf" in run.right and not run.matched)


def _text(estimate: Estimate | None, sign: str) -> str | None:
    return None if estimate is None else percent(estimate, sign)
