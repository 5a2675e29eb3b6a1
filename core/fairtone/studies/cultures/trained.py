"""The paper's Table 2, from whichever front-end studies have finished."""

from collections.abc import Sequence
from functools import lru_cache

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.models.recognition.config import CLASSES
from fairtone.report.cultures.standings import ONE_SEED, percent
from fairtone.studies.recognition.benchmarks import Benchmark
from fairtone.studies.recognition.standings import BASELINE, Standings, standings
from fairtone.studies.tradeoffs.contrasts import Estimate

COLLECTION, LANGUAGE, TONALITY = "collection", "language", "tonality"
OWN_CONFOUNDS = "If groups differ in speakers, microphones or material, a gap may come from those."
_UNLEARNED_ERROR = 0.95
NOT_MEASURED = (
    "Not measured: mel's gap between tonal and other languages. The syllable and digit corpora "
    "differ in task, vocabulary and bandwidth, so no gap between them is computed.",
    "Not measured: a gap between musical traditions. In the stored corpus, tradition is "
    "confounded with solo voice against full mixes.",
    "Not measured: a gap between cities. The stored corpus of sounds has none.",
)


# A benchmark is its own key, so a page that keeps its benchmarks computes each result once.
@lru_cache(maxsize=128)
def standings_of(benchmark: Benchmark, by: str | None, metric: str | None = None) -> Standings:
    return standings(benchmark, by, metric)


def group_changes(benchmark: Benchmark, by: str, metric: str) -> dict[str, dict[str, Estimate]]:
    """Return each front-end's difference from mel within each group, paired over its units."""
    systems = standings_of(benchmark, by, metric).systems
    return {name: one.groups_against_mel for name, one in systems.items() if one.against_mel}


def fewest_seeds(found: Standings, *frontends: str) -> int:
    """Of these front-ends, or of all. With one, an interval leaves out the luck of training."""
    return min(
        one.seeds for name, one in found.systems.items() if name in frontends or not frontends
    )


def has_gaps(benchmark: Benchmark) -> bool:
    """Whether groups may be compared. The stored collections differ in more than tradition."""
    return not (benchmark.is_bundled and benchmark.task == CLASSES)


def groupings_of(benchmark: Benchmark) -> list[str]:
    return [by for by in benchmark.groupings if has_gaps(benchmark) or by == COLLECTION]


def lead_metric(benchmark: Benchmark) -> str:
    return next(iter(benchmark.metrics))


def title_of(benchmark: Benchmark) -> str:
    whose = "Stored" if benchmark.is_bundled else "Yours"
    return f"{whose}: {benchmark.title}" + ", matched" * benchmark.is_matched


def confounds_of(benchmark: Benchmark) -> str:
    return benchmark.source or OWN_CONFOUNDS


def unlearned_warning(found: Standings) -> str:
    """A model that fails everyone has no gap, which must not pass for fairness."""
    failing = [
        LABELS.get(name, name)
        for name, one in found.systems.items()
        if found.lower_is_better and one.overall.value >= _UNLEARNED_ERROR
    ]
    return (
        f"{found.metric} is {_UNLEARNED_ERROR:.0%} or more with {', '.join(failing)}. A model "
        "that fails everyone shows no gap, and is not fair for that. Train it for longer."
    ) * bool(failing)


def changes_finding(found: Standings, changes: dict[str, dict[str, Estimate]]) -> str:
    """Say, group by group and with no gap between them, who differs from mel."""
    sentences = []
    for group in found.units:
        if BASELINE not in found.systems:
            name = next(iter(found.systems))
            score = found.systems[name].groups[group].value
            sentences.append(f"{group}: {found.metric} is {score:.1%} with {LABELS[name]}.")
            continue
        shown = [
            f"{LABELS[name]} {100 * own[group].value:+.1f}"
            for name, own in changes.items()
            if own[group].excludes_zero
        ]
        others = (
            f"These differ from it, in points: {', '.join(shown)}."
            if shown
            else "None is shown to differ from it."
        )
        score = found.systems[BASELINE].groups[group].value
        sentences.append(f"{group}: {found.metric} is {score:.1%} with mel. {others}")
    return " ".join(sentences + [ONE_SEED] * (bool(changes) and fewest_seeds(found) == 1))


def changes_table(changes: dict[str, dict[str, Estimate]]) -> pd.DataFrame:
    cells = {
        LABELS[name]: {group: percent(change, "+") for group, change in own.items()}
        for name, own in changes.items()
    }
    return pd.DataFrame(cells).T.reset_index(names="Against mel (points)", allow_duplicates=True)


def overview_table(benchmarks: Sequence[Benchmark]) -> pd.DataFrame:
    """Table 2: a row a front-end, and a column for each corpus or, in music, each collection."""
    columns = {}
    for benchmark in benchmarks:
        by = COLLECTION if COLLECTION in benchmark.groupings else None
        found = standings_of(benchmark, by, lead_metric(benchmark))
        for group in found.units:
            name = f"{benchmark.name}, {group}" if by else benchmark.name
            title = f"{name}{' (synthetic)' * benchmark.is_synthetic}: {found.metric} (%)"
            columns[title] = {
                LABELS[system]: percent(one.groups[group]) for system, one in found.systems.items()
            }
    table = pd.DataFrame(columns)
    return table.reindex([n for n in LABELS.values() if n in table.index]).reset_index(
        names="Front-end"
    )
