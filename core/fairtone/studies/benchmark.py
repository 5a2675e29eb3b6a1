"""Front-ends, or an existing recogniser, scored on one corpus: the bundled and the user's own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from fairtone.errors import Caveat, InputError, suggest
from fairtone.io.tables import column_key
from fairtone.stats.changes import MAX_GROUPS
from fairtone.stats.grouping import EACH_CLIP, Grouping
from fairtone.stats.metric import Metric, Scale, mean_of
from fairtone.stats.table import SYSTEM, ScoreTable
from fairtone.studies.catalogue import Study, studies
from fairtone.studies.scores import CLIP, SEED, Scores, score_table, these_voices
from fairtone.studies.systems import System, by_frontend
from fairtone.tasks.base import CLASSES, TEXT
from fairtone.tasks.error_rates import MIXED
from fairtone.tasks.registry import TASKS
from fairtone.tasks.text import ITEM
from fairtone.wording import plural

COLLECTION = "collection"
_POOLS = {"tonality": "language", "tradition": COLLECTION, "region": "city"}
"""Each pooled grouping, and the column whose values are its units."""
_FIRST_GROUPINGS = (*_POOLS.values(), *_POOLS)
# Fewer voices than this are no sample of anyone, so results are given for those voices alone.
_MIN_SPEAKERS = 10
_MIXED_UNITS = Caveat(
    "mixed_units",
    f"{MIXED} counts characters for tonal languages and words for the others, as the paper does. "
    "A gap is then partly one of units, so see CER too.",
)


class Benchmark(Study):
    """Runs that differ in front-end and seed alone."""

    @property
    def job(self) -> str:
        """The name of the study or job, without the setting that `name` may add in brackets."""
        return self.name.partition(" (")[0]

    @property
    def is_synthetic(self) -> bool:
        return self.has_any("is_synthetic", list(self.corpora))

    @property
    def is_matched(self) -> bool:
        return self.is_trained and self.recipe["frontend"]["matched"]

    @cached_property
    def systems(self) -> dict[str, System]:
        return {system.name: system for system in by_frontend(self.runs)}

    @cached_property
    def clips(self) -> pd.DataFrame:
        """A row for each run and test clip, or valid clip if there is no test split."""
        is_test = (self.rows["split"] == "test").to_numpy()
        places = self.places(is_test if is_test.any() else ~is_test)
        return self.averaged_rows(places).reset_index(drop=True)

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """The metrics of the rows of `clips` that have any score, with the lead metric first."""
        metrics = TASKS[self.task].metrics(self.clips)
        found = {name: metric for name, metric in metrics.items() if metric.is_scored.any()}
        # The paper scores music by macro-F1 and scenes by accuracy.
        is_music = self.task == CLASSES and COLLECTION in self.clips
        return dict(reversed(found.items())) if is_music else found

    @property
    def lead_metric(self) -> str:
        return next(iter(self.metrics))

    @property
    def has_comparable_groups(self) -> bool:
        """False for the stored music, whose collections differ in much more than tradition."""
        return not (self.is_bundled and COLLECTION in self.clips)

    @cached_property
    def groupings(self) -> list[str]:
        """The columns that give 2 to 50 groups: the paper's, other attributes, then speakers."""
        counts = {name: len(set(self.clips[name].unique()) - {""}) for name in self.attributes}
        names = [name for name, count in counts.items() if 2 <= count <= MAX_GROUPS]
        names.sort(key=lambda name: name == "speaker")
        return list(dict.fromkeys([name for name in _FIRST_GROUPINGS if name in names] + names))


@dataclass(frozen=True, eq=False, kw_only=True)
class BenchmarkScores(Scores):
    study: Benchmark
    by_clip: ScoreTable
    """The table before any pooling."""

    @cached_property
    def at_chance(self) -> list[str]:
        return self.study.unlearned(self.by_clip)

    def _caveats(self) -> Iterator[Caveat]:
        yield from super()._caveats()
        yield from self.study.caveats(self.study.clips, self.compared.seeds, self.at_chance)


def benchmarks() -> list[Benchmark]:
    """Return the bundled ones, then those of the user's jobs as far as their runs are done.

    A job that varies any further setting gives one for each value.
    """
    found = []
    for study in studies():
        # A fine-tuned model from the hub has an encoder, and none of our front-ends.
        has_encoder = "encoder" in study.records[0].get("measures", {}).get("parameters", {})
        if study.task not in (TEXT, CLASSES) or study.compares_methods or has_encoder:
            continue
        runs_of = defaultdict(list)
        for run, record in zip(study.runs, study.records, strict=True):
            varied = record.get("varied", {})
            others = [f"{k}={varied[k]}" for k in varied if k not in ("seed", "frontend.name")]
            if run.has_results:
                runs_of[f"{study.name} ({', '.join(others)})" if others else study.name].append(
                    run
                )
        found += [
            Benchmark.kept(n, runs, study.is_bundled, study.title) for n, runs in runs_of.items()
        ]
    return sorted(found, key=lambda one: (not one.is_bundled, one.task != TEXT))


def find_benchmarks(name: str) -> list[Benchmark]:
    known = benchmarks()
    if found := [one for one in known if name in (one.name, one.job)]:
        return found
    if any(study.name == name and study.compares_methods for study in studies()):
        raise InputError(f"'{name}' does not compare front-ends. Try 'fairtone tradeoffs {name}'.")
    choices = suggest(name, [one.name for one in known])
    raise InputError(f"No study or job named '{name}' has recognition scores. {choices}")


@lru_cache(maxsize=128)
def score_benchmark(
    benchmark: Benchmark,
    by: str | None = None,
    metric: str | None = None,
    speaker: str | None = None,
) -> BenchmarkScores:
    """Score each system of a benchmark by group, and compare it with mel.

    Parameters
    ----------
    benchmark
        One of `benchmarks`.
    by
        One of its ``groupings``, or None to keep all clips together. In a grouping that pools
        languages, collections or cities, each of those counts once, whatever its size.
    metric
        One of its ``metrics``; the lead metric by default.
    speaker
        The column that names the speakers, or 'clip' if every clip is another person's.
    """
    name, clips, needs_speakers = benchmark.name, benchmark.clips, benchmark.needs_speakers
    by = _find(by, benchmark.groupings, f"{name} cannot be grouped by") if by else ""
    metric = _find(
        metric or benchmark.lead_metric, list(benchmark.metrics), f"{name} has no metric"
    )
    scorer, groups = benchmark.metrics[metric], [by] if by else []
    table = by_clip = score_table(clips, scorer, groups, speaker, needs_speakers=needs_speakers)
    people, remarks = table.grouping, [_MIXED_UNITS] if metric == MIXED else []
    unit = "speaker" if people.speaker else "clip"
    if by in _POOLS and (pooled := _pooled(table, by)):
        table, unit = pooled, _POOLS[by]
        remarks.append(Caveat("pooled", f"Each {unit} counts once, whatever its size."))
    elif speaker is None and not _is_tested_over_people(people, needs_speakers):
        column, unit = EACH_CLIP, "clip"
        if ITEM in clips:
            clips = clips.assign(Text=clips["corpus"] + "/" + clips[ITEM].astype(str))
            column, unit = "Text", "syllable" if "tones" in clips else "text"
        table = score_table(clips, scorer, groups, column)
        if people.speaker:
            remarks.append(these_voices(len(people.speakers.names)))
        if people.divides_people:
            text = (
                f"The gaps were tested over {plural(unit)} and not over people, so their "
                f"intervals and p-values say nothing about {by}."
            )
            remarks.append(Caveat("few_speakers", text, is_serious=True))
    return BenchmarkScores(table, metric, by, unit, remarks, study=benchmark, by_clip=by_clip)


def _is_tested_over_people(people: Grouping, needs_speakers: bool) -> bool:
    """A few voices are tested over what they say, unless a gap would then speak for others."""
    if len(people.speakers.names) >= _MIN_SPEAKERS:
        return True
    return needs_speakers and (people.speaker is None or people.divides_people)


def _pooled(table: ScoreTable, by: str) -> ScoreTable | None:
    """Give each language, collection or city one row a run, with the score of all its clips."""
    if (member := _POOLS[by]) not in table.frame:
        return None
    metric, columns = table.metric, [SYSTEM, SEED, by, member]
    rows = table.frame.loc[np.concatenate(table.shared(table.systems.values())), columns]
    rows = rows[(rows[by] != "") & (rows[member] != "")]
    scores = {
        cell: metric.score(own.index.to_numpy())
        for cell, own in rows.groupby(columns, sort=False)
        if metric.has_score(own.index.to_numpy())
    }
    if not scores:
        return None
    rows = pd.DataFrame(list(scores), columns=columns)
    rows[CLIP] = rows.groupby([by, member]).ngroup()
    means = mean_of(np.array(list(scores.values())), lower_is_better=metric.lower_is_better)
    scale = Scale.UNBOUNDED if metric.lower_is_better else Scale.FRACTION
    return score_table(rows, replace(means, scale=scale, lowest_score=0), [by], member)


def _find(typed: str, choices: list[str], refusal: str) -> str:
    for choice in choices:
        if column_key(choice) == column_key(typed):
            return choice
    raise InputError(f"{refusal} '{typed}'. {suggest(typed, choices) if choices else ''}".strip())
