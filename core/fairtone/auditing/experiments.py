"""The experiments of `fairtone.explain`: move one property of one group, and score it again."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairtone.auditing.explanation import (
    COMBINATIONS,
    CONTROL,
    ORIGINAL,
    TOGETHER,
    Cause,
    Explanation,
    typical_values,
)
from fairtone.auditing.journal import Journal
from fairtone.auditing.loop import score_clips
from fairtone.auditing.references import LabelledCorpus
from fairtone.auditing.result import Result
from fairtone.auditing.sampling import in_sample
from fairtone.auditing.why import with_groups
from fairtone.errors import InputError
from fairtone.interventions.analysis.measurements import Measurements, measure
from fairtone.interventions.base import Unchanged
from fairtone.interventions.catalogue import INTERVENTIONS, intervention_text, parse_condition
from fairtone.io.progress import SILENT, Reporter
from fairtone.models.base import Model
from fairtone.stats.gaps import MetricGaps
from fairtone.tasks.base import StringTask
from fairtone.wording import counted, duration

CLIPS_PER_GROUP = 100
_CURVE_FRACTIONS = (0, 0.5, 1, 1.5)
_MOST_CURVES = 2
# Groups that are closer than this in a property count as alike, and no time is spent on it.
_NEGLIGIBLE = {
    "pitch_midi": 0.25,
    "tract_length_cm": 0.15,
    "syllables_per_s": 0.05,
    "level_db": 0.5,
    "snr_db": 1,
    "bandwidth_hz": 100,
}
# With more groups than this, a sample is only of the two that are compared.
_MOST_MEASURED_GROUPS = 6


@dataclass(frozen=True)
class _Step:
    """A row of the table ``changes``. With no ``condition``, the property cannot be measured."""

    role: str
    cause: str
    properties: str
    group: str
    fraction: float = 1.0
    value: float = np.nan
    condition: str = ""
    control: str = ""


def with_explanation(
    result: Result,
    model: Model,
    labelled: LabelledCorpus,
    journal: Journal | None = None,
    reporter: Reporter = SILENT,
    *,
    clips_per_group: int | None = CLIPS_PER_GROUP,
    seed: int = 0,
    with_curves: bool = True,
) -> Result:
    """Run the experiments on an audit's clips, and return the audit with their tables."""
    pair = _pair_to_explain(result)
    measurements = _measure_sample(result, labelled, pair, clips_per_group, seed, reporter)
    result = replace(result, details={**result.details, "measurements": measurements})
    trials = _Trials(result, model, labelled, journal, reporter, pair)
    tests = [trials.test_of(name) for name in INTERVENTIONS]
    causes = Explanation(trials.run(tests, announce=True)).causes
    established = [cause for cause in causes if cause.is_established]
    further = trials.together(established)
    if with_curves:
        tried = [cause for cause in causes if cause.change not in ("", ORIGINAL)]
        further += trials.curves((established or tried[:1])[:_MOST_CURVES])
    return trials.run(further)


def _pair_to_explain(result: Result) -> tuple[str, str]:
    """Return the groups of the largest established gap, or else the worst and the best."""
    found: MetricGaps = result.metrics[result.lead_metric]
    if found.established_gaps:
        return found.established_gaps[0].worse, found.established_gaps[0].better
    scored = {n: g for n, g in found.groups.items() if g.score is not None}
    usable = [n for n, g in scored.items() if g.size >= max(2, result.options.min_speakers)]
    if len(usable) < 2:
        unit = "speaker" if result.speaker else "clip"
        sizes = "; ".join(f"{n} has {counted(g.size, unit)}" for n, g in list(scored.items())[:5])
        raise InputError(
            f"A gap is explained between two groups, each with two {unit}s or more. Here, by "
            f"{', '.join(result.by)}, {sizes or 'no group has a score'}. Group by another column, "
            "or take in more of the corpus with --split all."
        )
    usable.sort(key=lambda name: (scored[name].score or 0) * (-1 if found.lower_is_better else 1))
    return usable[0], usable[-1]


def _measure_sample(
    result: Result,
    labelled: LabelledCorpus,
    pair: tuple[str, str],
    clips_per_group: int | None,
    seed: int,
    reporter: Reporter,
) -> pd.DataFrame:
    groups = result.grouping.groups
    is_all = clips_per_group is None or len(groups.names) <= _MOST_MEASURED_GROUPS
    measured = groups.names if is_all else pair
    is_usable = np.isin(groups.codes, [groups.names.index(name) for name in measured])
    is_usable &= result.scoring[result.lead_metric].is_scored
    is_usable &= np.isin(np.arange(len(is_usable)), result.rows)
    names = result.clips["audio"][in_sample(result.grouping, is_usable, clips_per_group, seed)]
    clips = reporter.track(labelled.only(names).corpus.clips, "Measuring")
    return pd.DataFrame({"audio": c.name, **asdict(measure(c.load_audio()))} for c in clips)


@dataclass(eq=False)
class _Trials:
    """The changes that have been scored so far. No group is scored twice under one condition."""

    result: Result
    model: Model
    labelled: LabelledCorpus
    journal: Journal | None
    reporter: Reporter
    pair: tuple[str, str]
    steps: list[_Step] = field(default_factory=list)
    scores: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._sample = with_groups(self.result, self.result.details["measurements"])
        typical = typical_values(self._sample)
        worse, better = (typical.loc[group] for group in self.pair)
        better = better.mask((better - worse).abs().lt(pd.Series(_NEGLIGIBLE)[worse.index]), worse)
        self._typical = {self.pair[0]: Measurements(**worse), self.pair[1]: Measurements(**better)}

    def test_of(self, cause: str) -> _Step:
        """Move the worse group to the better one, or if that cannot be done, the other way."""
        step, reverse = (self._step("test", cause, group, 1) for group in self.pair)
        return reverse if step.condition == ORIGINAL != reverse.condition else step

    def curves(self, causes: Sequence[Cause]) -> list[_Step]:
        steps = [
            self._step("curve", cause.name, group, fraction)
            for cause in causes
            for group in self.pair
            for fraction in _CURVE_FRACTIONS
        ]
        return [step for step in steps if step.condition != ORIGINAL or not step.fraction]

    def together(self, causes: Sequence[Cause]) -> list[_Step]:
        """Make all these changes at once, each to the group that it was tested on."""
        names = [cause.name for cause in causes]
        parts = {part for name in names for part in COMBINATIONS.get(name, ())}
        tests = [s for s in self.steps if s.cause in set(names) - parts]
        steps = []
        for group in dict.fromkeys(test.group for test in tests):
            own = [test for test in tests if test.group == group]
            condition = " + ".join(test.condition for test in own)
            control = CONTROL if any(test.control == CONTROL for test in own) else ORIGINAL
            steps.append(_Step(TOGETHER, TOGETHER, "", group, 1, np.nan, condition, control))
        return steps

    def run(self, steps: list[_Step], *, announce: bool = False) -> Result:
        self.steps += steps
        wanted = dict.fromkeys((s.group, c) for s in steps for c in (s.control, s.condition))
        passes = [p for p in wanted if p[1] not in ("", ORIGINAL) and p not in self.scores]
        for number, (group, condition) in enumerate(passes):
            started_s = time.monotonic()
            self.scores[group, condition] = self._score(group, condition)
            if announce and not number:
                most = len(passes) + (2 * len(_CURVE_FRACTIONS) - 2) * _MOST_CURVES
                clips = counted(len(self.scores[group, condition]), "clip")
                self.reporter.tell(
                    f"The model will hear about {clips} in each of up to {most} conditions. "
                    f"That should take at most {duration(most * (time.monotonic() - started_s))}."
                )
        about: dict[str, Any] = {"by": ",".join(self.result.options.by)}
        about["worse"], about["better"] = self.pair
        tables = {
            "changes": pd.DataFrame(map(asdict, self.steps)).assign(**about),
            "conditions": pd.concat(
                self.scores.values() or [pd.DataFrame(columns=["audio", "condition"])],
                ignore_index=True,
            ),
        }
        return replace(self.result, details={**self.result.details, **tables})

    def _score(self, group: str, condition: str) -> pd.DataFrame:
        clips = self.labelled.only(self._sample.loc[self._sample["group"] == group, "audio"])
        scored = score_clips(
            self.model,
            clips,
            parse_condition(condition),
            journal=self.journal,
            progress=self.reporter.stage(f"Scoring {group} with {condition}"),
        )
        return scored.scores.assign(audio=list(scored.estimates), condition=condition)

    def _step(self, role: str, cause: str, group: str, fraction: float) -> _Step:
        kind, source = INTERVENTIONS[cause], self._typical[group]
        other = self._typical[self.pair[group == self.pair[0]]]
        target = source.towards(other, fraction)
        step = _Step(role, cause, " ".join(kind.properties), group, fraction)
        if any(np.isnan(getattr(target, name)) for name in kind.properties):
            return step
        if not isinstance(self.labelled.task, StringTask):
            # A model that names whole semitones would be marked down for any other shift.
            shift = np.round(target.pitch_midi - source.pitch_midi)
            target = replace(target, pitch_midi=source.pitch_midi + shift)
        change = kind.between(source, target)
        control = ORIGINAL if change.control == Unchanged() else CONTROL
        condition = intervention_text(change, digits=3)
        if condition == intervention_text(kind()):
            condition = control = control if role == "curve" else ORIGINAL
        value = getattr(target, kind.properties[0])
        return replace(step, value=value, condition=condition, control=control)
