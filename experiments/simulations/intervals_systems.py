"""Does a comparison of systems raise few false alarms, and find real changes? A simulation.

Run it with ``python -m experiments.simulations.intervals_systems``.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd

import fairtone
from fairtone.cli.output import print_table

MEAN = 0.75
SPEAKER_SD = 0.05
SPEAKER_BY_SYSTEM_SD = 0.02
CLIP_SD = 0.03
MAX_CLIPS = 12
RISE = 0.10


@dataclass(frozen=True)
class Design:
    speakers: int
    groups: int = 2
    systems: int = 2
    seeds: int = 3
    seed_sd: float = 0.01
    """How far one training run moves one group."""
    gap: float = 0.15
    """How far the first group lies below the others under the first system."""
    names_seeds: bool = True


@dataclass(frozen=True)
class Rates:
    gap: float
    """How often some pair's change in the gap has p < 0.05; likewise the next two."""
    worst: float
    best: float
    coverage: float
    """Of the interval of the change in the gap, from the first system to the second."""


def simulate(design: Design, rise: float, trials: int) -> Rates:
    """The second system lifts the first group by ``rise``, and changes nothing else."""
    rng = np.random.default_rng(0)
    truth = np.full((design.systems, design.groups), MEAN)
    truth[:, 0] -= design.gap
    truth[1, 0] += rise
    true_change = np.ptp(truth[1]) - np.ptp(truth[0])
    outcomes = []
    for _ in range(trials):
        table = _draw(design, truth, rng)
        if not design.names_seeds:
            table = table.drop(columns="seed")
        pairs = fairtone.gaps(table, "group", "score", system="system").comparisons
        outcomes.append(
            [
                any(pair.gap.is_significant for pair in pairs),
                any(pair.worst.is_significant for pair in pairs),
                any(pair.best.is_significant for pair in pairs),
                pairs[0].gap.low is None or pairs[0].gap.low <= true_change <= pairs[0].gap.high,
            ]
        )
    return Rates(*np.mean(outcomes, axis=0).tolist())


def _draw(design: Design, truth: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    speakers = design.groups * design.speakers
    speaker_of_clip = np.repeat(np.arange(speakers), rng.integers(1, MAX_CLIPS + 1, speakers))
    system, seed, clip = np.indices((design.systems, design.seeds, len(speaker_of_clip)))
    speaker = speaker_of_clip[clip]
    group = speaker // design.speakers
    runs = design.systems, design.seeds, design.groups
    score = (
        truth[system, group]
        + rng.normal(0, SPEAKER_SD, speakers)[speaker]
        + rng.normal(0, SPEAKER_BY_SYSTEM_SD, (design.systems, speakers))[system, speaker]
        + rng.normal(0, design.seed_sd, runs)[system, seed, group]
        + rng.normal(0, CLIP_SD, clip.shape)
    )
    columns = {"system": system, "seed": seed, "speaker": speaker, "group": group, "score": score}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=600)
    trials = parser.parse_args().trials
    designs = {
        f"{groups} groups of {speakers}": Design(speakers, groups)
        for groups in (2, 5)
        for speakers in (3, 6, 20)
    } | {
        "2 groups of 6, no gap to begin with": Design(6, gap=0),
        "2 groups of 6, 4 systems": Design(6, systems=4),
        "2 groups of 20, seeds 3 times as varied": Design(20, seed_sd=0.03),
        "The same with 2 seeds": Design(20, seed_sd=0.03, seeds=2),
        "The same with 3 seeds, not named": Design(20, seed_sd=0.03, names_seeds=False),
    }
    rows = []
    for name, design in designs.items():
        alike, apart = simulate(design, 0, trials), simulate(design, RISE, trials // 2)
        rates = alike.gap, alike.worst, alike.best, apart.coverage, apart.gap, apart.worst
        rows.append([name, *(f"{rate:.1%}" for rate in rates)])
        if not design.gap:
            # No group is the worst, so lifting one of them shrinks nothing.
            rows[-1][-2:] = "n/a", "n/a"
    header = ["False: gap", "worst", "best", "Coverage", "Power: gap", "worst "]
    print_table(pd.DataFrame(rows, columns=["Speakers", *header]))


if __name__ == "__main__":
    main()
