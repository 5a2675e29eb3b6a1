"""A recognition benchmark in plain words: its title, findings, warnings and notes."""

from collections.abc import Container, Iterator

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.estimates import percent, points
from fairtone.stats.estimates import Change
from fairtone.studies.recognition.catalogue import POOLS, Benchmark
from fairtone.studies.recognition.results import BenchmarkScores
from fairtone.studies.scores import MEL
from fairtone.tasks.base import CLASSES
from fairtone.tasks.classes import beats_chance, majority_share
from fairtone.tasks.error_rates import MIXED
from fairtone.wording import counted, listed

ONE_SEED = "With one seed, a difference could be the luck of training."
OWN_CONFOUNDS = "If groups differ in speakers, microphones or material, a gap may come from those."
NOT_MEASURED = (
    "Not measured: mel's gap between tonal and other languages. The syllable and digit corpora "
    "differ in task, vocabulary and bandwidth, so no gap between them is computed.",
    "Not measured: a gap between musical traditions. In the stored corpus, tradition is "
    "confounded with solo voice against full mixes.",
    "Not measured: whether a front-end changes a gap between cities. The stored sounds have none.",
)
_UNLEARNED_ERROR = 0.95


def label(system: str) -> str:
    """Return a front-end's label, or a recogniser's own name."""
    return LABELS.get(system, system)


def marked_if_synthetic(text: str, benchmark: Benchmark) -> str:
    return f"{text} (synthetic)" if benchmark.is_synthetic else text


def title(benchmark: Benchmark) -> str:
    text = benchmark.title or f"{benchmark.name} on {benchmark.corpus}"
    return marked_if_synthetic(text, benchmark)


def menu_title(benchmark: Benchmark) -> str:
    """Return a title that tells the stored studies from the user's own."""
    text = f"{'Stored' if benchmark.is_bundled else 'Yours'}: {title(benchmark)}"
    return f"{text}, matched" if benchmark.is_matched else text


def confounds(benchmark: Benchmark) -> str:
    return benchmark.source or OWN_CONFOUNDS


def finding(found: BenchmarkScores) -> str:
    """Say which front-ends differ from mel by more than chance, and which change its gap."""
    changes = {label(name): one.change for name, one in found.systems.items() if one.change}
    if not changes:
        scores = (f"{label(name)} {one.overall.value:.1%}" for name, one in found.systems.items())
        return f"{found.metric}: {', '.join(scores)}."
    mel = found.systems[MEL]
    lower, higher = ("better", "worse") if found.lower_is_better else ("worse", "better")
    overall = {name: change.overall for name, change in changes.items()}
    sentences = [
        _best_against_mel(found),
        _significant(overall, "It", lower, higher) or "No front-end clearly differs from mel.",
    ]
    if mel.gap:
        gaps = {name: change.gap for name, change in changes.items()}
        sentences += [
            f"Mel's gap by {found.by} is {percent(mel.gap.value)} points.",
            _significant(gaps, "The gap", "narrower", "wider")
            or "No front-end clearly changes it.",
        ]
    if found.fewest_seeds == 1:
        sentences.append(ONE_SEED)
    return " ".join(sentences)


def _best_against_mel(found: BenchmarkScores) -> str:
    scores = {name: one.overall.value for name, one in found.systems.items()}
    best = (min if found.lower_is_better else max)(scores, key=scores.__getitem__)
    text = f"With mel, {found.metric} is {scores[MEL]:.1%}"
    if (change := found.systems[best].overall_change) and change.is_significant:
        return f"{text}, and {label(best)} does best with {scores[best]:.1%}."
    return f"{text}."


def within_groups_finding(found: BenchmarkScores) -> str:
    """Say which front-ends differ from mel in each group, and compare no group with another."""
    first = MEL if MEL in found.systems else next(iter(found.systems))
    changes = {label(name): one.change for name, one in found.systems.items() if one.change}
    sentences = []
    for group, score in found.systems[first].groups.items():
        sentences.append(f"In {group}, {found.metric} is {score.value:.1%} with {label(first)}.")
        own = {name: change.groups[group] for name, change in changes.items()}
        if clear := [f"{name} {points(c.value)}" for name, c in own.items() if c.is_significant]:
            sentences.append(f"These differ from it, in points: {', '.join(clear)}.")
        elif own:
            sentences.append("No front-end clearly differs from it.")
    if changes and found.fewest_seeds == 1:
        sentences.append(ONE_SEED)
    return " ".join(sentences)


def notes(found: BenchmarkScores) -> Iterator[str]:
    """Say what the intervals and p-values rest on."""
    benchmark, unit, systems = found.benchmark, found.unit, found.systems
    has_seeds = any(one.seeds > 1 for one in systems.values())
    yield (
        f"95% intervals are by {unit} and seed." if has_seeds else f"95% intervals are by {unit}."
    )
    if unit in POOLS.values():
        yield f"Each {unit} counts once, whatever its size."
    elif not found.speakers:
        yield f"No speakers are given, so {unit}s were taken as independent."
    elif unit != "speaker":
        yield f"With {counted(found.speakers, 'speaker')}, the results hold for no other voice."
    if (comparisons := sum(one.change is not None for one in systems.values())) > 1:
        yield (
            f"P-values against mel are corrected for the {comparisons} comparisons by Holm's "
            "method. Intervals are not, so one can leave out zero where p is above 0.05."
        )
    if lone := [group for group, size in found.group_sizes.items() if size == 1]:
        yield f"One {unit} gives no interval and no test: {listed(lone)}."
    if benchmark.is_trained and (once := [name for name in systems if systems[name].seeds == 1]):
        yield f"One seed leaves out the luck of training: {listed(once)}."
    if found.metric == MIXED:
        yield (
            f"{MIXED} counts characters for tonal languages and words for the others, as the "
            "paper does. A gap is then partly one of units, so see CER too."
        )
    yield from benchmark.remarks
    if benchmark.split == "valid":
        yield "These runs have no test split, so the scores are on the valid one."


def unlearned_warning(found: BenchmarkScores, among: Container[str] | None = None) -> str:
    """Name the models that fail everyone or guess, whose lack of a gap must not pass for fairness.

    ``among`` limits the check to some of the systems. The text is empty if all have learned.
    """
    benchmark = found.benchmark
    names = [name for name in found.systems if among is None or name in among]
    if benchmark.task == CLASSES:
        clips = benchmark.clips.groupby("System")
        results = {label(name): clips.get_group(name) for name in names}
        return chance_warning(results, benchmark.runs[0].recipe.get("within"))
    failing = [label(n) for n in names if found.systems[n].overall.value >= _UNLEARNED_ERROR]
    if not (failing and found.lower_is_better):
        return ""
    return (
        f"{found.metric} is {_UNLEARNED_ERROR:.0%} or more with {', '.join(failing)}. A model "
        "that fails everyone shows no gap, and is not fair for that. Train it for longer."
    )


def chance_warning(results: dict[str, pd.DataFrame], within: str | None = None) -> str:
    """Name the classifiers that do not clearly beat always answering the commonest class.

    Each table holds one classifier's clips. If the classifiers chose only among the classes of
    each value of a column, ``within`` names that column.
    """
    if not (guessing := [name for name in results if not beats_chance(results[name], within)]):
        return ""
    share = majority_share(results[guessing[0]], within)
    return (
        f"Over all clips, these do not clearly beat chance: {', '.join(guessing)}. Always "
        f"answering the commonest class is right for {share:.0%} of these clips. The gaps of a "
        "model that guesses say nothing about fairness. Train it for longer, or test it on more "
        "clips."
    )


def _significant(changes: dict[str, Change], subject: str, lower: str, higher: str) -> str:
    clear = {name: change.value for name, change in changes.items() if change.is_significant}
    names = {
        lower: [name for name in clear if clear[name] < 0],
        higher: [name for name in clear if clear[name] > 0],
    }
    return " ".join(f"{subject} is {how} with {', '.join(n)}." for how, n in names.items() if n)
