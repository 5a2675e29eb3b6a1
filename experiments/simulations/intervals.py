"""Do the intervals and p-values of `fairtone.gaps` keep their promises? A seeded simulation.

Run it with ``python -m experiments.simulations.intervals``. Transcripts and classes are in
``intervals_kinds.py``, and comparisons of systems in ``intervals_systems.py``.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import fairtone
from fairtone.cli.output import print_table

TRIALS = 2000
MEAN = 0.7
SPEAKER_SD = 0.05
CLIP_SD = 0.05
MAX_CLIPS = 12


@dataclass(frozen=True)
class Design:
    """A population of speakers, and how it is sampled."""

    speakers: tuple[int, ...]
    """How many each group has."""
    first_group_spread: float = 1.0
    shared_speakers: int = 0
    """How many of them are in every group."""
    is_binary: bool = False
    has_dominant_speaker: bool = False
    is_skewed: bool = False
    """Most speakers score a little above the mean, and a few far below."""
    clips_follow_score: bool = False
    """A third of the speakers have 18 clips and the rest one, and the two kinds score differently.

    Which kind does better depends on the group, so means over clips and over speakers disagree.
    """


@dataclass(frozen=True)
class Rates:
    significant: float
    coverage: float
    gap_coverage: float
    """How often the gap's interval holds the true lead of the best group over the worst."""


def simulate(design: Design, gap: float, trials: int, seed: int = 0) -> Rates:
    """Return how often p < 0.05, and how often an interval holds its group's true score."""
    rng = np.random.default_rng(seed)
    truth = MEAN - gap * (np.arange(len(design.speakers)) == 0)
    significant, covered, gap_covered = [], [], []
    for _ in range(trials):
        found = fairtone.gaps(_draw(design, truth, rng), "group", "score").metrics["score"]
        significant.append(found.is_established)
        lead = truth[int(found.best_group)] - truth[int(found.worst_group)]
        gap_covered.append(found.gap_low is None or found.gap_low <= lead <= found.gap_high)
        for name, group in found.groups.items():
            covered.append(group.low <= truth[int(name)] <= group.high)
    return Rates(*(float(np.mean(each)) for each in (significant, covered, gap_covered)))


def _draw(design: Design, truth: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    group = np.repeat(np.arange(len(truth)), design.speakers)
    seat = np.concatenate([np.arange(count) for count in design.speakers])
    speaker = np.where(seat < design.shared_speakers, seat, np.arange(len(seat)))
    if design.is_skewed:
        effect = SPEAKER_SD * (1 - rng.exponential(1, len(seat)))[speaker]
    else:
        effect = rng.normal(0, SPEAKER_SD, len(seat))[speaker]
    level = truth[group] + effect * np.where(group == 0, design.first_group_spread, 1)
    clips = rng.integers(1, MAX_CLIPS + 1, len(seat))
    if design.has_dominant_speaker:
        clips[seat == 0] = 10 * MAX_CLIPS
    if design.clips_follow_score:
        has_many = seat % 3 == 0
        clips = np.where(has_many, 18, 1)
        # Weighted by clips, 18 to 2, these offsets cancel.
        level += np.where(has_many, 0.01, -0.09) * np.where(group == 0, 1, -1)
    row = np.repeat(np.arange(len(seat)), clips)
    if design.is_binary:
        score = rng.random(len(row)) < level[row]
    else:
        score = np.clip(rng.normal(level[row], CLIP_SD), 0, 1)
    return pd.DataFrame({"group": group[row], "speaker": speaker[row], "score": score})


def main() -> None:
    designs = {
        f"{groups} groups of {speakers}": Design((speakers,) * groups)
        for groups in (2, 5)
        for speakers in (3, 6, 20)
    } | {
        "2 groups, the same 6 speakers": Design((6, 6), shared_speakers=6),
        "5 groups of 6, 3 of them shared": Design((6,) * 5, shared_speakers=3),
        "2 groups of 6, one with 120 clips": Design((6, 6), has_dominant_speaker=True),
        "2 groups of 6, skewed speakers": Design((6, 6), is_skewed=True),
        "3 against 20, skewed speakers": Design((3, 20), is_skewed=True),
        "3 against 20, the 3 twice as varied": Design((3, 20), first_group_spread=2),
        "3 against 20, scores of 0 or 1": Design((3, 20), is_binary=True),
        "2 groups of 30, clip counts that follow the score": Design(
            (30, 30), clips_follow_score=True
        ),
    }
    rows = []
    for name, design in designs.items():
        alike = simulate(design, 0, TRIALS)
        apart = simulate(design, 3 * SPEAKER_SD, TRIALS)
        rates = alike.significant, alike.coverage, apart.gap_coverage, apart.significant
        rows.append([name, *(f"{rate:.1%}" for rate in rates)])
    header = ["Speakers", "False alarms", "Coverage: scores", "gap", "Power"]
    print_table(pd.DataFrame(rows, columns=header))


if __name__ == "__main__":
    main()
