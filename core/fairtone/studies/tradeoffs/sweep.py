"""Runs that differ in their methods, and the sets of clips that they can be compared on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from fairtone.corpus.bins import bin_choices
from fairtone.corpus.manifest import NOTES_BY, are_model_labelled
from fairtone.errors import InputError, suggest
from fairtone.io.runs import Run
from fairtone.mitigation.catalogue import UNMITIGATED
from fairtone.stats.grouping import read_grouping
from fairtone.stats.metric import RatioOfSums, Scale, mean_of
from fairtone.stats.table import SYSTEM
from fairtone.studies.catalogue import Study, repairs_beside, studies
from fairtone.studies.scores import CLIP
from fairtone.tasks.classes import ACCURACY
from fairtone.tasks.error_rates import CER, WER
from fairtone.tasks.melody import NOTES
from fairtone.tasks.note_metrics import PITCH_METRIC
from fairtone.tasks.registry import TASKS
from fairtone.wording import listed

ERROR_RATES = {"word accuracy": WER, "character accuracy": CER}
"""An error rate is shown as one minus the rate, so that higher is better in every figure."""
_NOTE_METRICS = ("COnP", PITCH_METRIC, "COnPOff", "COn")


@dataclass(frozen=True)
class Evaluation:
    """What F and U are measured on: one metric, on one split of one corpus or several."""

    split: str
    corpora: tuple[str, ...]
    metric: str
    is_model_labelled: bool
    is_synthetic: bool

    @property
    def corpus(self) -> str:
        return " + ".join(self.corpora)

    def __str__(self) -> str:
        return f"{self.metric} on {self.corpus}"


class Sweep(Study):
    """Its runs may be of several jobs. Each of its systems is a point of the trade-off."""

    @property
    def baselines(self) -> list[str]:
        """The unmitigated points. If there is none, any other can stand in."""
        names = [name for name, point in self.systems.items() if point.method == UNMITIGATED]
        return names or list(self.systems)

    @cached_property
    def metrics(self) -> dict[str, RatioOfSums]:
        """The metrics of `rows`. Higher is better in all."""
        if self.task == NOTES:
            names = [name for name in _NOTE_METRICS if name in self.rows]
            return {name: mean_of(self.rows[name].to_numpy(float)) for name in names}
        accuracies, metrics = {rate: name for name, rate in ERROR_RATES.items()}, {}
        for name, metric in TASKS[self.task].metrics(self.rows).items():
            if name == ACCURACY and isinstance(metric, RatioOfSums):
                metrics[name] = mean_of(metric.totals)
            elif name in accuracies and isinstance(metric, RatioOfSums):
                right = mean_of(
                    np.where(metric.weights > 0, metric.weights - metric.totals, np.nan)
                )
                metrics[accuracies[name]] = replace(
                    right, weights=metric.weights, scale=Scale.UNBOUNDED, highest_score=1
                )
        return metrics

    @cached_property
    def clips(self) -> pd.DataFrame:
        """The words of one of `rows`, for each clip that a baseline scored."""
        rows = self.rows[self.rows[SYSTEM].isin(self.baselines)]
        return rows.drop_duplicates(CLIP).select_dtypes(exclude="number")

    @cached_property
    def groupings(self) -> list[str]:
        """The attributes that give two groups in some split: gender first, binned numbers last."""
        names = [name for name in self.attributes if name not in ("corpus", "speaker")]
        names.sort(key=lambda name: name != "gender")
        binned = bin_choices(self.clips[names])
        names = [name for name in names if f"{name}:2" not in binned] + binned
        return [name for name in names if reported_evaluations(self, (name,))]

    @cached_property
    def default_grouping(self) -> str:
        """The attribute that the methods were told to even out, or else the first."""
        if not self.groupings:
            raise InputError(
                "No valid or test split of these runs has scores for two groups. "
                "Train with a corpus that has an attribute, such as a 'gender' column."
            )
        runs = [r for one in self.systems.values() for r in one.runs.values() if not r.is_repair]
        told = runs[-1].recipe.get("method", {}).get("by", ()) if runs else ()
        return next((name for name in told if name in self.groupings), self.groupings[0])


def study_runs(names: Sequence[str]) -> list[Run]:
    """Return the finished runs of bundled studies or jobs, and repairs of their first model."""
    known = {study.name: study.runs for study in studies()}
    for name in names:
        if name not in known:
            hint = suggest(name, known) if known else "Start one with 'fairtone train reduce-gap'."
            raise InputError(f"'{name}' is no study or job with a finished run. {hint}")
    runs = [run for name in names for run in known[name]]
    return [*runs, *repairs_beside(runs)]


def read_sweep(runs: Sequence[Run]) -> Sweep:
    """Read finished runs of one task, from one study or several."""
    if not (scored := [run for run in runs if run.has_results]):
        raise InputError(
            "These runs scored no clips. Train with a corpus that has a valid or a test split."
        )
    sweep = Sweep.kept("", scored, is_bundled=False)
    if len(tasks := {record["task"] for record in sweep.records}) > 1:
        raise InputError(f"These runs are of several tasks: {listed(sorted(tasks))}. Choose one.")
    return sweep


def reported_evaluations(sweep: Sweep, by: tuple[str, ...]) -> list[Evaluation]:
    """Return those on the test split, or on the valid split if the sweep scored no test split."""
    return evaluations(sweep, "test", by) or evaluations(sweep, "valid", by)


@lru_cache(maxsize=32)
def evaluations(sweep: Sweep, split: str, by: tuple[str, ...]) -> list[Evaluation]:
    """Return those of a split that have two groups, with real labels first and pooled last."""
    groups_of = {}
    for corpus, clips in sweep.clips[sweep.clips["split"] == split].groupby("corpus", sort=False):
        with suppress(InputError):
            groups_of[corpus] = pd.Series(read_grouping(clips, by).groups.codes, clips.index)
    found = []
    for name, metric in sweep.metrics.items():
        scored = {c: codes[metric.is_scored[codes.index]] for c, codes in groups_of.items()}
        usable = [corpus for corpus, codes in scored.items() if codes[codes >= 0].nunique() > 1]
        choices = [(corpus,) for corpus in usable]
        for corpora in [*choices, tuple(usable)] if len(usable) > 1 else choices:
            by_model = sweep.has_any("is_model_labelled", corpora)
            if NOTES_BY in sweep.clips:
                rows = np.concatenate([scored[corpus].index for corpus in corpora])
                by_model = bool(are_model_labelled(sweep.clips.loc[rows]).any())
            is_synthetic = sweep.has_any("is_synthetic", corpora)
            is_model_labelled = by_model and name.startswith("CO")
            found.append(Evaluation(split, corpora, name, is_model_labelled, is_synthetic))
    return sorted(found, key=lambda one: (one.is_model_labelled, len(one.corpora)))


def preferred_evaluation(valid: Sequence[Evaluation], reported: Evaluation) -> Evaluation | None:
    """Prefer real labels, then the reported metric, then the reported corpus."""

    def rank(one: Evaluation) -> tuple[bool, ...]:
        return one.is_model_labelled, one.metric != reported.metric, one.corpus != reported.corpus

    return min(valid, key=rank, default=None)


def find_evaluation(found: Sequence[Evaluation], typed: Evaluation | str) -> Evaluation | None:
    """Return the first that fits ``[CORPUS][:METRIC]``. Pooled corpora are joined by ``+``."""
    if isinstance(typed, Evaluation):
        return typed
    corpus, _, metric = typed.partition(":")
    for part, wanted in {"corpus": corpus, "metric": metric}.items():
        names = [getattr(one, part) for one in found]
        if wanted and not (found := [e for e in found if _key(getattr(e, part)) == _key(wanted)]):
            raise InputError(f"'{wanted}' has no scores for two groups. {hint(wanted, names)}")
    return next(iter(found), None)


def hint(name: str, known: Sequence[str]) -> str:
    if not known:
        return "Train with a corpus that has such a split."
    return suggest(name, dict.fromkeys(known))


def _key(name: str) -> str:
    return name.replace(" ", "").casefold()
