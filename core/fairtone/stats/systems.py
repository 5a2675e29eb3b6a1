"""Several systems on one corpus, compared pair by pair on the same speakers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus import groups as columns
from fairtone.corpus.groups import Labels
from fairtone.errors import InputError
from fairtone.stats.changes import Change, Contrasts, Side, holm
from fairtone.stats.clips import Clips, read_clips, split_rows
from fairtone.stats.measure import measure
from fairtone.stats.metrics import read_metrics
from fairtone.stats.records import Gaps
from fairtone.stats.scoring import Scale, Scoring

# Every pair of systems is compared over every pair of groups.
MAX_SYSTEMS = 30
MAX_GROUPS = 50


@dataclass(frozen=True)
class PairComparison:
    """What changes from ``first`` to ``second``. The worst and best group are the first's."""

    first: str
    second: str
    gap: Change
    worst_group: str
    worst: Change
    best_group: str
    best: Change
    speakers: int
    left_out_groups: tuple[str, ...]
    has_same_clips: bool
    """Whether every run of both systems scored as many clips of each speaker."""


@dataclass(frozen=True)
class SystemComparison:
    """The result of `compare_systems`. Its p-values are Holm-corrected over the pairs."""

    metric: str
    gaps: Gaps
    """Each system over all its clips and seeds, with the systems' names in place of metrics."""
    seeds: dict[str, int]
    pairs: list[PairComparison]

    def to_dict(self) -> list[dict[str, Any]]:
        """Return plain Python values: what ``--json`` prints under ``comparisons``."""
        return [
            {
                "systems": [pair.first, pair.second],
                "metric": self.metric,
                "speakers": pair.speakers if self.gaps.speaker else None,
                "seeds": [self.seeds[pair.first], self.seeds[pair.second]],
                "gap": pair.gap.to_dict(),
                "worst": {"group": pair.worst_group, **pair.worst.to_dict()},
                "best": {"group": pair.best_group, **pair.best.to_dict()},
            }
            for pair in self.pairs
        ]


@dataclass(frozen=True, eq=False)
class _System:
    name: str
    runs: list[np.ndarray]
    """For each seed, the rows that have a score and a group."""
    run_names: list[str]


def compare_systems(
    table: pd.DataFrame,
    by: str | Sequence[str],
    score: str | None,
    system: str,
    seed: str | None = None,
    speaker: str | None = None,
    *,
    lower_is_better: bool = False,
    reference: str | None = None,
    hypothesis: str | None = None,
    label: str | None = None,
    prediction: str | None = None,
) -> SystemComparison:
    """Compare each system with every later one, in the order in which the table names them.

    ``table`` has one row for each clip, ``system`` and ``seed``. The other arguments are those of
    `fairtone.gaps`; of several metrics, the first is compared. With no speakers, a column such
    as ``clip`` or ``audio`` must say which rows belong together.
    """
    clips = read_clips(table, by, speaker)
    texts, classes = (reference, hypothesis), (label, prediction)
    metric, scoring = next(
        iter(read_metrics(table, score, lower_is_better, texts, classes).items())
    )
    if not 2 <= len(clips.groups.names) <= MAX_GROUPS:
        raise InputError(
            f"Systems are compared over 2 to {MAX_GROUPS} groups, and {', '.join(clips.by)} gives "
            f"{len(clips.groups.names):,}. Group by another column."
        )
    rows_of = _rows_by_system(table, system)
    seeds = Labels(np.full(len(table), -1), [])
    if seed is not None:
        seeds = columns.read_labels(table, seed)
    gaps = replace(
        clips.result({name: measure(scoring, clips, rows) for name, rows in rows_of.items()}),
        clips_without_speaker=max(
            int(np.sum(clips.speakers.codes[rows] < 0)) for rows in rows_of.values()
        ),
    )

    units = _shared_units(table, clips)
    is_usable = scoring.is_scored & (clips.groups.codes >= 0) & (units >= 0)
    systems = []
    for name, rows in rows_of.items():
        if not len(rows := rows[is_usable[rows]]):
            raise InputError(f"No clip of {name} has both a group and {metric}. Fill them in.")
        systems.append(_by_seed(name, rows, seeds))
    pairs = [_compare(*pair, scoring, clips, units) for pair in combinations(systems, 2)]
    counts = {system.name: len(system.runs) for system in systems}
    return SystemComparison(metric, gaps, counts, _corrected(pairs))


def _rows_by_system(table: pd.DataFrame, column: str) -> dict[str, np.ndarray]:
    systems = columns.read_labels(table, column)
    if np.any(systems.codes < 0):
        row = table.index[np.argmax(systems.codes < 0)]
        raise InputError(f"Row {row}: '{column}' is empty. Name the system in every row.")
    if not 2 <= len(systems.names) <= MAX_SYSTEMS:
        raise InputError(
            f"2 to {MAX_SYSTEMS} systems can be compared, and '{column}' names "
            f"{len(systems.names):,}. Choose the column that names the system, or none."
        )
    parts = split_rows(np.arange(len(table)), systems.codes, len(systems.names))
    return dict(zip(systems.names, parts, strict=True))


def _by_seed(name: str, rows: np.ndarray, seeds: Labels) -> _System:
    runs, codes = pd.factorize(seeds.codes[rows])
    run_names = [
        f"{name} with " + ("no seed" if code < 0 else f"seed {seeds.names[code]}")
        for code in codes
    ]
    return _System(name, split_rows(rows, runs, len(codes)), run_names if seeds.names else [name])


def _shared_units(table: pd.DataFrame, clips: Clips) -> np.ndarray:
    """Return what pairs a row with those of other systems: its speaker, else its clip, or -1."""
    speakers = clips.speakers
    if np.all(speakers.codes >= 0):
        return speakers.codes
    if column := columns.default_clip_column(table):
        names = columns.read_labels(table, column).codes
        return np.where(
            (speakers.codes < 0) & (names >= 0), len(speakers.names) + names, speakers.codes
        )
    if not speakers.names:
        raise InputError(
            "Systems are compared on the same speakers, and the table does not say whose each "
            "row is. Name the speaker column, or add a column called 'clip'."
        )
    return speakers.codes


def _compare(
    first: _System, second: _System, scoring: Scoring, clips: Clips, units: np.ndarray
) -> PairComparison:
    names, group_of = clips.groups.names, clips.groups.codes
    runs = first.runs + second.runs
    # A cell is one speaker's clips in one group.
    cells_of_run = [units[rows] * len(names) + group_of[rows] for rows in runs]
    counts = [np.unique(cells, return_counts=True) for cells in cells_of_run]
    shared = reduce(np.intersect1d, (cells for cells, _ in counts))
    speakers = np.bincount(shared % len(names), minlength=len(names))
    # Groups of one speaker would leave nothing to test, so they count only if there are no others.
    groups = np.flatnonzero(speakers >= (2 if np.sum(speakers >= 2) >= 2 else 1)).tolist()
    if len(groups) < 2:
        smallest = min(range(len(runs)), key=lambda run: len(runs[run]))
        raise InputError(
            f"{first.name} and {second.name} do not share speakers in two groups, so their gaps "
            "cannot be compared. Score every system and seed on the same clips; "
            f"{(first.run_names + second.run_names)[smallest]} has {len(runs[smallest]):,}."
        )

    rows_by_run = []
    for rows, cells in zip(runs, cells_of_run, strict=True):
        kept = rows[np.isin(cells, shared)]
        parts = split_rows(kept, group_of[kept], len(names))
        rows_by_run.append([parts[group] for group in groups])
    before = _side(rows_by_run[: len(first.runs)], scoring, units)
    contrasts = Contrasts(before, _side(rows_by_run[len(first.runs) :], scoring, units))
    sign = -1 if scoring.lower_is_better else 1
    worst, *_, best = np.argsort([sign * tally.score for tally in before.tallies], stable=True)
    reach = 1.0 if scoring.scale in (Scale.FRACTION, Scale.RIGHT_OR_WRONG) else np.inf
    return PairComparison(
        first=first.name,
        second=second.name,
        gap=contrasts.gap_change().within(reach),
        worst_group=names[groups[worst]],
        worst=contrasts.group_change(worst).within(reach),
        best_group=names[groups[best]],
        best=contrasts.group_change(best).within(reach),
        speakers=len(np.unique(np.concatenate([tally.speakers for tally in before.tallies]))),
        left_out_groups=tuple(name for at, name in enumerate(names) if at not in groups),
        has_same_clips=all(np.array_equal(counts[0], other) for other in counts[1:]),
    )


def _side(rows_by_run: list[list[np.ndarray]], scoring: Scoring, units: np.ndarray) -> Side:
    by_group = [np.concatenate(parts) for parts in zip(*rows_by_run, strict=True)]
    return Side(
        tallies=[scoring.tally(rows, units[rows]) for rows in by_group],
        seed_scores=np.array([[scoring.score(rows) for rows in run] for run in rows_by_run]),
    )


def _corrected(pairs: list[PairComparison]) -> list[PairComparison]:
    """Apply Holm's correction over the pairs, for each of the three questions."""

    def corrected(changes: list[Change]) -> list[Change]:
        p_values = holm([change.p_value for change in changes])
        return [replace(change, p_value=p) for change, p in zip(changes, p_values, strict=True)]

    gaps = corrected([pair.gap for pair in pairs])
    worsts = corrected([pair.worst for pair in pairs])
    bests = corrected([pair.best for pair in pairs])
    return [
        replace(pair, gap=gap, worst=worst, best=best)
        for pair, gap, worst, best in zip(pairs, gaps, worsts, bests, strict=True)
    ]
