"""Do intervals and p-values hold for WER, accuracy and macro-F1? A seeded simulation.

Run it with ``python -m experiments.simulations.intervals_kinds``.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import fairtone
from fairtone.cli.output import print_table

WORD_ERRORS, CLASS_ERRORS = 0.15, 0.25
SPEAKER_SD = 0.05
CLASS_SHARES = np.array([0.5, 0.25, 0.15, 0.1])


@dataclass(frozen=True)
class Rates:
    significant: float
    coverage: float


@dataclass(frozen=True)
class Kind:
    """A kind of table. Each speaker has their own chance of an error."""

    errors: float
    clips: tuple[int, int]
    """The fewest and the most that a speaker has."""
    draw: Callable[[np.ndarray, np.random.Generator], dict[str, np.ndarray | list[str]]]
    truth: Callable[[float], float]


def _draw_texts(errors: np.ndarray, rng: np.random.Generator) -> dict:
    """Clips of 3 to 20 words, in which some are replaced, dropped or followed by an extra one."""
    references, hypotheses = [], []
    lengths = rng.integers(3, 21, len(errors))
    for length, wrong in zip(lengths, rng.binomial(lengths, errors), strict=True):
        words = [f"w{place}" for place in range(length)]
        mistakes = [["x"] * wrong, [], [*words[:wrong], *["x"] * wrong]][rng.integers(3)]
        references.append(" ".join(words))
        hypotheses.append(" ".join(mistakes + words[wrong:]))
    return {"reference": references, "hypothesis": hypotheses}


def _draw_classes(errors: np.ndarray, rng: np.random.Generator) -> dict:
    """Classes of unequal size. An error is any other class."""
    classes = len(CLASS_SHARES)
    labels = rng.choice(classes, len(errors), p=CLASS_SHARES)
    step = rng.integers(1, classes, len(errors)) * (rng.random(len(errors)) < errors)
    return {"label": labels, "prediction": (labels + step) % classes}


def _true_macro_f1(errors: float) -> float:
    hits = CLASS_SHARES * (1 - errors)
    predicted = hits + (1 - CLASS_SHARES) * errors / (len(CLASS_SHARES) - 1)
    return float(np.mean(2 * hits / (CLASS_SHARES + predicted)))


KINDS = {
    "WER": Kind(WORD_ERRORS, (5, 30), _draw_texts, lambda errors: errors),
    "accuracy": Kind(CLASS_ERRORS, (20, 200), _draw_classes, lambda errors: 1 - errors),
    "macro-F1": Kind(CLASS_ERRORS, (20, 200), _draw_classes, _true_macro_f1),
}


def simulate(
    metric: str, speakers: tuple[int, ...], gap: float, trials: int, clips: tuple | None = None
) -> Rates:
    """Return how often p < 0.05, and how often an interval holds its group's true score."""
    kind, rng = KINDS[metric], np.random.default_rng(0)
    errors = kind.errors + gap * (np.arange(len(speakers)) == 0)
    group = np.repeat(np.arange(len(speakers)), speakers)
    significant, covered = [], []
    for _ in range(trials):
        own = np.clip(rng.normal(errors[group], SPEAKER_SD), 0, 1)
        counts = rng.integers(*(clips or kind.clips), len(group), endpoint=True)
        speaker = np.repeat(np.arange(len(group)), counts)
        pair = kind.draw(own[speaker], rng)
        table = pd.DataFrame({"group": group[speaker], "speaker": speaker, **pair})
        roles = {name: name for name in pair}
        found = fairtone.gaps(table, "group", metric, **roles).metrics[metric]
        significant.append(found.is_established)
        for name, scores in found.groups.items():
            truth = kind.truth(errors[int(name)])
            covered.append(scores.low is None or scores.low <= truth <= scores.high)
    return Rates(float(np.mean(significant)), float(np.mean(covered)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=600)
    trials = parser.parse_args().trials
    designs = {
        f"{groups} groups of {speakers}": ((speakers,) * groups, None)
        for groups in (2, 5)
        for speakers in (3, 6, 20)
    } | {"6 against 40, 1 to 12 clips each": ((6, 40), (1, 12))}
    rows = []
    for metric in KINDS:
        for name, (speakers, clips) in designs.items():
            alike = simulate(metric, speakers, 0, trials, clips)
            apart = simulate(metric, speakers, 3 * SPEAKER_SD, trials // 2, clips)
            rates = alike.significant, alike.coverage, apart.significant
            rows.append([metric, name, *(f"{rate:.1%}" for rate in rates)])
    header = ["Metric", "Speakers", "False alarms", "Coverage", "Power"]
    print_table(pd.DataFrame(rows, columns=header))


if __name__ == "__main__":
    main()
