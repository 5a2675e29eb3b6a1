"""ABX on syllables in plain words, as a table and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fairtone.report.estimates import points
from fairtone.report.probes import scores as wording
from fairtone.studies.probes.abx import UNNAMED_SPEAKER, AbxRun, AbxTask
from fairtone.studies.scores import Scores
from fairtone.wording import counted

CONTRAST_LABELS = {"tone": "Tones", "final": "Vowels (finals)", "initial": "Consonants (initials)"}


def task_title(task: AbxTask) -> str:
    return f"{CONTRAST_LABELS[task.on]} {speaker_condition(task)}"


def speaker_condition(task: AbxTask) -> str:
    return "across speakers" if task.across else "within a speaker"


@dataclass(frozen=True, eq=False)
class AbxReport:
    """One run, grouped by the columns ``by``."""

    run: AbxRun
    by: Sequence[str] = ("speaker",)

    @cached_property
    def over_syllables(self) -> Scores:
        return self.run.over_syllables(self.by)

    @cached_property
    def over_speakers(self) -> Scores:
        return self.run.over_speakers(self.by)

    @property
    def by_group(self) -> Scores:
        """The scores over speakers if every group has the two that an interval needs."""
        groups = next(iter(self.over_speakers.values())).groups.values()
        has_intervals = all(group.low is not None for group in groups)
        return self.over_speakers if has_intervals else self.over_syllables

    @property
    def headline(self) -> str:
        sentences = [f"{task_title(self.run.task)}: {wording.ranking(self.over_syllables)}"]
        lead = self.over_speakers[wording.best_frontend(self.over_speakers)].overall_change
        if lead and lead.low is not None:
            verdict = "holds" if lead.is_significant else "may not hold for other voices"
            speakers = counted(self.run.speakers, "speaker")
            sentences.append(f"That lead {verdict}: over {speakers} it is {points(lead)}.")
        return " ".join([*sentences, wording.group_finding(self.by_group)]).strip()

    @property
    def table(self) -> pd.DataFrame:
        table = wording.frontend_table(self.over_syllables, self.by_group)
        if self.run.speakers > 1 and "Against mel (points)" in table:
            changes = [one.overall_change for one in self.over_speakers.values()]
            table.insert(3, "The same, over speakers", [c and points(c) for c in changes])
        return table

    def warnings(self) -> Iterator[str]:
        yield from self.run.corpus_remarks
        if (self.run.clips["speaker"] == UNNAMED_SPEAKER).all():
            yield "No speaker is named, so all clips are taken as one speaker's."
        if self.run.unlabelled_clips:
            yield (
                "Left out for an empty speaker, initial, final or tone: "
                f"{counted(self.run.unlabelled_clips, 'clip')}. "
                "For a syllable without an initial, write none."
            )

    def caveats(self) -> Iterator[str]:
        run = self.run
        if run.is_synthetic:
            yield "The voices are synthetic."
        whom = "this speaker" if run.speakers == 1 else f"these {run.speakers:,} speakers"
        yield (
            f"The test has {counted(int(run.triples.sum()), 'triple')}. In brackets are 95% "
            f"intervals over {counted(run.syllable_sets, run.task.contrast.shared)}. They hold "
            f"for {whom} alone, and are not corrected for the number of front-ends."
        )
        if self.by_group is self.over_speakers:
            yield "The intervals of groups and gaps are over speakers."
        yield wording.MEASURE_NOTE
        if "mel_pcen" in run.right or ("leaf" in run.right and not run.matched):
            yield wording.PCEN_NOTE
        if run.task.across:
            yield "A triple counts for X's speaker, though A and B are another's."
        if unused := int((run.triples == 0).sum()):
            yield f"The scores leave out {counted(unused, 'clip')} for which no triple was found."

    def to_dict(self) -> dict[str, Any]:
        """Return what ``fairtone abx --json`` prints: an audit with a metric a front-end."""
        metrics = {
            name: scores.gaps.to_dict()
            | {"over_speakers": wording.scores_json(scores)}
            | {"over_syllables": wording.scores_json(self.over_syllables[name])}
            for name, scores in self.over_speakers.items()
        }
        return {
            "metrics": metrics,
            **asdict(self.run.task),
            "matched": self.run.matched,
            "triples": int(self.run.triples.sum()),
            "synthetic": self.run.is_synthetic,
        }
