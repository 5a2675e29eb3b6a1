"""`fairtone.explain`: move one property of one group's audio, and score the clips again.

A property is skipped if the groups are alike in it, or if under half of a group's clips have it.
Loud noise distorts the estimates of the vocal tract and the tempo, so those are skipped if a
group's SNR is under 12 dB, and 6 dB under another group's. For notes and pitch, shifts are whole
semitones.

Before level, noise or bandwidth is called a cause, white noise 80 dB under the voice is tried as a
further control. For up to two leading causes, a curve moves each group 0, 1/2, 1 and 3/2 times the
way to the other.
"""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairtone.auditing.audit import Auditor, CorpusLike, Selection
from fairtone.auditing.breakdowns import with_groups
from fairtone.auditing.caveats import warn_of_caveats
from fairtone.auditing.explanation import SHAM, TOGETHER, Cause, Explanation, typical_values
from fairtone.auditing.journal import keeping_estimates
from fairtone.auditing.loop import LabelledCorpus, Scorer
from fairtone.auditing.parallel import map_clips
from fairtone.auditing.result import Result
from fairtone.corpus.manifest import Clip
from fairtone.errors import InputError
from fairtone.interventions.base import Chain, Intervention, Unchanged
from fairtone.interventions.catalogue import INTERVENTIONS, PROPERTIES, measure
from fairtone.interventions.measuring import spread, towards
from fairtone.interventions.noise import SNR, Noise
from fairtone.interventions.pitch import PITCH
from fairtone.io.audio import Audio
from fairtone.io.progress import reporter
from fairtone.models.loading import ModelLike
from fairtone.stats.grouping import Grouping
from fairtone.wording import counted, duration, joined_by_commas

CLIPS_PER_GROUP = 100
_CURVE_FRACTIONS = (0, 0.5, 1, 1.5)
_MOST_CURVES = 2
_EXAMPLES = 40
# No one can hear it, but no sample stays as it was.
_INAUDIBLE = Noise(80)
# With more groups than this, a sample is only of the two that are compared.
_MOST_MEASURED_GROUPS = 6
# The audit hears each clip once and the experiments many times, so it can afford more clips.
_AUDITED_FOR_EACH_SAMPLED = 10


def explain(
    model: ModelLike,
    corpus: CorpusLike,
    by: str | Sequence[str] = "gender",
    split: str | None = None,
    task: str | None = None,
    *,
    clips_per_group: int | None = CLIPS_PER_GROUP,
    seed: int = 0,
    **options: Any,
) -> Result:
    """Audit a model, and test which properties of the audio cause its gap.

    Pitch, formants, both together, tempo, level, noise and bandwidth are tried in turn. The worse
    group's audio is moved to the better group's typical value, and scored again. Noise and
    bandwidth cannot be mended, so there the cleaner group is moved. Progress goes to standard
    error.

    Parameters
    ----------
    model, corpus, by, split, task
        As in `audit`.
    clips_per_group
        How many of each group's clips the experiments use, spread over its speakers. The audit
        uses ten times as many. With None, both use all clips.
    seed
        The seed of that sample.
    **options
        The arguments of `audit` that say how clips are read, grouped and scored, such as
        ``speaker``, ``metadata``, ``only``, ``raw_text`` and ``resume``.

    Returns
    -------
    Result
        The audit. Its ``to_dict()`` adds ``causes``, each with the share of the gap that it
        closes, and its ``plot()`` draws those. With no speakers there are none.

    Raises
    ------
    InputError
        As `audit` does, and if there are not two groups with two speakers each.

    Examples
    --------
    >>> result = explain("compact-mel", "marg", by="gender")  # doctest: +SKIP
    >>> result.to_dict()["causes"][0]["name"]  # doctest: +SKIP
    """
    auditor = Auditor.given(locals())
    most_audited = clips_per_group and _AUDITED_FOR_EACH_SAMPLED * clips_per_group
    clips = sampled(auditor.split(split), most_audited, seed)
    with keeping_estimates():
        result, scorer = auditor.audit(model, clips, reruns=True)
        result = with_explanation(result, scorer, clips_per_group=clips_per_group, seed=seed)
    warn_of_caveats(result)
    return result


def sampled(clips: Selection, clips_per_group: int | None, seed: int) -> Selection:
    """Keep a sample of each group."""
    corpus = clips.corpus
    grouping = clips.options.grouping(corpus.rows)
    if len(grouping.groups.names) < 2:
        raise InputError(
            f"{corpus.manifest}: a gap needs two groups, and {', '.join(grouping.by)} gives one "
            f"group here: {', '.join(grouping.groups.names)}. Group by another column."
        )
    is_kept = _in_sample(grouping, np.ones(len(corpus.clips), bool), clips_per_group, seed)
    if is_kept.all():
        return clips
    remark = (
        f"A sample of {is_kept.sum():,} of the {len(is_kept):,} clips was scored, spread over the "
        "speakers. For more, raise the clips per group."
    )
    sample = replace(corpus.subset(is_kept), remarks=(*corpus.remarks, remark))
    return Selection(sample, clips.split, clips.options.with_fixed_bins(corpus.rows))


def _in_sample(
    grouping: Grouping, is_usable: np.ndarray, clips_per_group: int | None, seed: int
) -> np.ndarray:
    """Mark the rows to keep. No speaker gives a second clip until all have given one."""
    if clips_per_group is None:
        return is_usable
    if not isinstance(clips_per_group, int | np.integer) or clips_per_group < 2:
        raise InputError(f"A sample needs 2 clips a group or more, not {clips_per_group!r}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    table = pd.DataFrame({"group": grouping.groups.codes, "speaker": grouping.units})
    table = table.iloc[np.random.default_rng(seed).permutation(np.flatnonzero(is_usable))]
    table["turn"] = table.groupby(["group", "speaker"]).cumcount()
    kept = table.sort_values("turn", kind="stable").groupby("group").head(clips_per_group)
    return np.isin(np.arange(len(is_usable)), kept.index)


@dataclass(frozen=True)
class _Step:
    """A row of the table ``changes``. With no ``change``, the property cannot be measured."""

    role: str
    cause: str
    group: str
    fraction: float = 1.0
    value: float = np.nan
    change: Intervention | None = None

    @property
    def row(self) -> dict[str, Any]:
        row = vars(self) | {"change": "", "condition": "", "control": ""}
        if self.change:
            row["change"] = json.dumps(self.change.to_dict())
            row["condition"], row["control"] = self.change.label, self.change.control.label
        return row


def with_explanation(
    result: Result,
    scorer: Scorer,
    *,
    clips_per_group: int | None = CLIPS_PER_GROUP,
    seed: int = 0,
    with_curves: bool = True,
) -> Result:
    """Run the experiments on an audit's clips, and return the audit with their tables."""
    if not result.grouping.can_be_tested:
        return result.with_details({"changes": pd.DataFrame(columns=["by"])})
    pair = _pair_to_explain(result)
    measurements = _measure_sample(result, scorer.labelled, pair, clips_per_group, seed)
    trials = _Trials(result, scorer, pair, measurements)
    tests = [trials.test_of(name) for name in INTERVENTIONS]
    causes = Explanation(trials.run(tests, announce=True)).causes
    if shams := trials.shams([cause for cause in causes if cause.is_established]):
        causes = Explanation(trials.run(shams)).causes
    established = [cause for cause in causes if cause.is_established]
    further = trials.together(established)
    if with_curves:
        tried = [cause for cause in causes if cause.was_tried]
        further += trials.curves((established or tried[:1])[:_MOST_CURVES])
    return trials.run(further)


def check_explainable(result: Result) -> None:
    """Raise an `InputError` if this audit's grouping leaves nothing to experiment on."""
    if not result.grouping.can_be_tested:
        raise InputError("A gap is explained over speakers, and these clips name none.")
    _pair_to_explain(result)


def _pair_to_explain(result: Result) -> tuple[str, str]:
    """Return the groups of the largest established gap, or else the worst and the best."""
    found = result.lead_gaps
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
            "or take in every split of the corpus."
        )
    usable.sort(key=lambda name: (scored[name].score or 0) * (-1 if found.lower_is_better else 1))
    return usable[0], usable[-1]


def _measure_sample(
    result: Result,
    labelled: LabelledCorpus,
    pair: tuple[str, str],
    clips_per_group: int | None,
    seed: int,
) -> pd.DataFrame:
    groups = result.grouping.groups
    is_all = clips_per_group is None or len(groups.names) <= _MOST_MEASURED_GROUPS
    measured = groups.names if is_all else pair
    is_usable = np.isin(groups.codes, [groups.names.index(name) for name in measured])
    is_usable &= result.scoring[result.lead_metric].is_scored
    is_usable &= np.isin(np.arange(len(is_usable)), result.rows)
    names = result.clips["audio"][_in_sample(result.grouping, is_usable, clips_per_group, seed)]

    def row_of(clip: Clip) -> dict[str, Any]:
        return {"audio": clip.name, **measure(clip.load_audio())}

    return pd.DataFrame(map_clips(row_of, labelled.only(names).corpus.clips, "Measuring"))


@dataclass(eq=False)
class _Trials:
    """The changes that have been scored so far. No group is scored twice under one condition."""

    result: Result
    scorer: Scorer
    pair: tuple[str, str]
    measurements: pd.DataFrame
    steps: list[_Step] = field(default_factory=list)
    scores: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._sample = with_groups(self.result, self.measurements)
        typical = typical_values(self._sample)
        worse, better = (typical.loc[group] for group in self.pair)
        negligible = [PROPERTIES[name].negligible for name in worse.index]
        better = better.mask((better - worse).abs() < negligible, worse)
        self._typical = {self.pair[0]: worse.to_dict(), self.pair[1]: better.to_dict()}

    def test_of(self, cause: str) -> _Step:
        """Move the worse group to the better one, or if that cannot be done, the other way."""
        step, reverse = (self._step("test", cause, group, 1) for group in self.pair)
        if step.change == Unchanged() and reverse.change != Unchanged():
            return reverse
        return step

    def shams(self, causes: Sequence[Cause]) -> list[_Step]:
        """Where a cause's control is the recording itself, try a change that cannot matter."""
        groups = [c.group for c in causes if c.change and c.change.control == Unchanged()]
        return [_Step(SHAM, SHAM, group, change=_INAUDIBLE) for group in dict.fromkeys(groups)]

    def curves(self, causes: Sequence[Cause]) -> list[_Step]:
        steps = [
            self._step("curve", cause.name, group, fraction)
            for cause in causes
            for group in self.pair
            for fraction in _CURVE_FRACTIONS
        ]
        return [step for step in steps if step.change != Unchanged() or not step.fraction]

    def together(self, causes: Sequence[Cause]) -> list[_Step]:
        """Make all these changes at once, each to the group that it was tested on."""
        names = [cause.name for cause in causes]
        parts = {part for name in names for part in INTERVENTIONS[name].combines}
        tests = [s for s in self.steps if s.cause in set(names) - parts]
        steps = []
        for group in dict.fromkeys(test.group for test in tests):
            changes = tuple(test.change for test in tests if test.change and test.group == group)
            steps.append(_Step(TOGETHER, TOGETHER, group, change=Chain(changes)))
        return steps

    def run(self, steps: list[_Step], *, announce: bool = False) -> Result:
        self.steps += steps
        passes = {
            (step.group, change.label): change
            for step in steps
            if step.change
            for change in (step.change.control, step.change)
            if change != Unchanged() and (step.group, change.label) not in self.scores
        }
        for number, ((group, condition), change) in enumerate(passes.items()):
            started_s = time.monotonic()
            clips = self._sample.loc[self._sample["group"] == group, "audio"]
            scored = self.scorer.score(f"Scoring {group} with {condition}", change, clips)
            self.scores[group, condition] = scored.rows("", condition)
            if announce and not number:
                most = len(passes) + (2 * len(_CURVE_FRACTIONS) - 2) * _MOST_CURVES
                count = counted(len(clips), "clip")
                reporter().tell(
                    f"The model will hear about {count} in each of up to {most} conditions. "
                    f"That should take at most {duration(most * (time.monotonic() - started_s))}."
                )
        by, (worse, better) = joined_by_commas(self.result.options.by), self.pair
        changes = pd.DataFrame(s.row for s in self.steps).assign(by=by, worse=worse, better=better)
        result = self.result.with_details(
            {"changes": changes, "measurements": self.measurements.assign(by=by)}
        )
        return result.with_rows(pd.concat(self.scores.values())) if self.scores else result

    def _step(self, role: str, cause: str, group: str, fraction: float) -> _Step:
        kind, source = INTERVENTIONS[cause], self._typical[group]
        other = self.pair[1] if group == self.pair[0] else self.pair[0]
        target = dict(towards(source, self._typical[other], fraction))
        if any(np.isnan(target[name]) for name in kind.properties):
            return _Step(role, cause, group, fraction)
        if self.scorer.labelled.task.has_pitch:
            # A model that names whole semitones would be marked down for any other shift.
            shift = np.round(target[PITCH.name] - source[PITCH.name])
            target[PITCH.name] = source[PITCH.name] + shift
        nearest = kind.between(source, target).rounded(3)
        change: Intervention
        if nearest == kind():
            change = nearest.control if role == "curve" else Unchanged()
        else:
            change = nearest.resembling(self._examples(group), self._examples(other))
        return _Step(role, cause, group, fraction, target[kind.properties[0]], change)

    def _examples(self, group: str) -> Iterator[Audio]:
        names = self._sample.dropna(subset=SNR.name).query("group == @group")["audio"]
        for clip in self.scorer.labelled.only(spread(names.to_numpy(), _EXAMPLES)).corpus.clips:
            yield clip.load_audio()
