"""A sweep under one grouping: its test data to report on, and its valid data to choose on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fairtone.errors import InputError, suggest
from fairtone.studies.tradeoffs.sweep import Evaluation, Sweep
from fairtone.studies.tradeoffs.tradeoff import Tradeoff, measure_tradeoff


@dataclass(frozen=True)
class ProbeScores:
    """How well a newly trained probe predicts the attribute from a point's features."""

    by_seed: tuple[float, ...]
    chance: float
    metric: str
    speakers: int
    from_pitch: float | None
    """The same probe's score on the sung pitch alone, which a transcriber cannot hide."""

    @property
    def score(self) -> float:
        return sum(self.by_seed) / len(self.by_seed)


@dataclass(frozen=True, eq=False)
class Analysis:
    sweep: Sweep
    by: tuple[str, ...]
    reported: Tradeoff
    """On the test data, or on the valid data if the sweep scored no test split."""
    valid: Tradeoff | None
    """None if no valid split has two groups."""

    @cached_property
    def probes(self) -> dict[str, ProbeScores]:
        """By the names of the points whose runs probed their features for this attribute."""
        found = {}
        for point in self.reported.points.values():
            measures = (run.record.get("measures", {}) for run in point.runs)
            probes = [one.get("probe", {}).get(", ".join(self.by)) for one in measures]
            if probes := [probe for probe in probes if probe and probe["score"] is not None]:
                found[point.name] = ProbeScores(
                    by_seed=tuple(probe["score"] for probe in probes),
                    chance=probes[0]["chance"],
                    metric=probes[0]["metric"],
                    speakers=probes[0]["speakers"],
                    from_pitch=probes[0].get("from_pitch"),
                )
        return found

    @cached_property
    def shared_speakers(self) -> int:
        """How many speakers are in both the valid and the test data."""
        if self.valid is None or self.reported.evaluation.split != "test":
            return 0
        valid, test = map(self.sweep.speakers, (self.valid.evaluation, self.reported.evaluation))
        return len(valid & test)


def analyse(
    sweep: Sweep,
    by: Sequence[str] = (),
    report_on: Evaluation | str = "",
    choose_on: Evaluation | str = "",
    baseline: str | None = None,
    speaker: str | None = None,
) -> Analysis:
    """Measure a sweep's trade-off on the data to report on, and on the data to choose on.

    Parameters
    ----------
    sweep
        The runs, from `read_sweep`.
    by
        The columns to group by; `default_grouping` by default.
    report_on
        One of `reported_evaluations`, or its ``[CORPUS][:METRIC]``; the first by default.
    choose_on
        The same, on the valid split; `preferred_evaluation` by default.
    baseline
        The name of the unmitigated point to compare with, if there are several.
    speaker
        The column that names the speakers, or 'clip' if every clip is another person's.
    """
    by = tuple(by) or (default_grouping(sweep),)
    if (tested := _find(reported_evaluations(sweep, by), report_on)) is None:
        raise InputError(
            f"No valid or test split of these runs has scores for two groups of "
            f"{' and '.join(by)}. {_hint(by[0], sweep.groupings)}"
        )
    choices = sweep.evaluations("valid", by)
    chosen = _find(choices, choose_on) if choose_on else preferred_evaluation(choices, tested)
    reported = measure_tradeoff(sweep, tested, by, baseline, speaker)
    valid = measure_tradeoff(sweep, chosen, by, baseline, speaker) if chosen else None
    return Analysis(sweep, by, reported, valid)


def default_grouping(sweep: Sweep) -> str:
    """Return the attribute that the methods were told to even out, or else the first."""
    if not sweep.groupings:
        raise InputError(
            "No valid or test split of these runs has scores for two groups. "
            "Train with a corpus that has an attribute, such as a 'gender' column."
        )
    trained = [point for point in sweep.points if not point.runs[0].is_repair]
    trained_by = trained[-1].runs[0].recipe.get("method", {}).get("by", ()) if trained else ()
    return next((name for name in trained_by if name in sweep.groupings), sweep.groupings[0])


def reported_evaluations(sweep: Sweep, by: Sequence[str]) -> list[Evaluation]:
    """Return those on the test split, or on the valid split if the sweep scored no test split."""
    return sweep.evaluations("test", by) or sweep.evaluations("valid", by)


def preferred_evaluation(valid: Sequence[Evaluation], reported: Evaluation) -> Evaluation | None:
    """Prefer real labels, then the reported metric, then the reported corpus."""

    def rank(one: Evaluation) -> tuple[bool, ...]:
        return one.is_model_labelled, one.metric != reported.metric, one.corpus != reported.corpus

    return min(valid, key=rank, default=None)


def _find(found: Sequence[Evaluation], typed: Evaluation | str) -> Evaluation | None:
    """Return the first that fits ``[CORPUS][:METRIC]``. Pooled corpora are joined by ``+``."""
    if isinstance(typed, Evaluation):
        return typed
    corpus, _, metric = typed.partition(":")
    if corpus:
        wanted, corpora = corpus.replace(" ", ""), [one.corpus for one in found]
        if not (found := [one for one in found if one.corpus.replace(" ", "") == wanted]):
            raise InputError(f"'{corpus}' has no scores for two groups. {_hint(corpus, corpora)}")
    if metric:
        metrics = [one.metric for one in found]
        if not (found := [one for one in found if one.metric.casefold() == metric.casefold()]):
            raise InputError(f"'{metric}' has no scores for two groups. {_hint(metric, metrics)}")
    return next(iter(found), None)


def _hint(name: str, known: Sequence[str]) -> str:
    if not known:
        return "Train with a corpus that has such a split."
    return suggest(name, dict.fromkeys(known))
