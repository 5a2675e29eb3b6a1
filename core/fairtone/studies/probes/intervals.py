"""The result of ABX on synthetic tones a semitone, a quarter tone or a shruti apart."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from fairtone.corpus.groups import Labels
from fairtone.frontends import LABELS
from fairtone.stats.grouping import read_grouping
from fairtone.studies.scores import Scores, score_runs

# The shrutis come in three sizes. This is the smallest, the pramana shruti: the ratio 81/80.
INTERVALS_CENTS = {"Semitone": 100.0, "Quarter tone": 50.0, "Shruti": 21.5}
REGISTERS_HZ = ((80, 160), (160, 320), (320, 640))
TRIALS_PER_REGISTER = 600
SNR_DB = (0, 30)


@dataclass(frozen=True, eq=False)
class IntervalTest:
    matched: bool
    trials: pd.DataFrame
    """A row for each ``trial`` and ``interval``: its ``register`` and each front-end's score."""

    @cached_property
    def scores(self) -> dict[str, Scores]:
        """Each interval's scores by register. Trials are drawn independently."""
        scores = {}
        for interval, trials in self.trials.groupby("interval", sort=False):
            # Groups are usually sorted as text, but registers belong in order of pitch.
            codes, registers = pd.factorize(trials["register"])
            grouping = read_grouping(trials, "register", "trial")
            grouping = replace(grouping, groups=Labels(codes, list(registers)))
            runs = {name: {0: trials[name].to_numpy(float)} for name in LABELS if name in trials}
            scores[str(interval)] = score_runs(runs, grouping)
        return scores
