"""The result of ABX on synthetic tones a semitone, a quarter tone or a shruti apart."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from fairtone.corpus.groups import Labels
from fairtone.errors import Caveat
from fairtone.frontends import LABELS
from fairtone.stats.metric import mean_of
from fairtone.studies.probes.abx import ABX_METRIC, UNTRAINED
from fairtone.studies.scores import CONFOUNDS, MEL, SCORE, FrontendScores, score_table, stacked

# The shrutis come in three sizes. This is the smallest, the pramana shruti: the ratio 81/80.
INTERVALS_CENTS = {"Semitone": 100.0, "Quarter tone": 50.0, "Shruti": 21.5}
REGISTERS_HZ = ((80, 160), (160, 320), (320, 640))
TRIALS_PER_REGISTER = 600
SNR_DB = (0, 30)
CAVEATS = (
    Caveat(
        CONFOUNDS,
        "These are steady synthetic tones, and no music. They show what a front-end can keep "
        "apart, and nothing about any tradition.",
    ),
    Caveat(
        "unit",
        f"95% intervals are over trials. X has A's pitch in another timbre and level, and noise "
        f"lies {SNR_DB[0]} to {SNR_DB[1]} dB below each tone. The shruti is 21.5 cents.",
    ),
    UNTRAINED,
)


@dataclass(frozen=True, eq=False)
class IntervalTest:
    matched: bool
    trials: pd.DataFrame
    """A row for each ``trial`` and ``interval``: its ``register`` and each front-end's score."""

    @cached_property
    def scores(self) -> dict[str, FrontendScores]:
        """Each interval's scores by register. Trials are drawn independently."""
        scores, frontends = {}, [name for name in LABELS if name in self.trials]
        for interval, trials in self.trials.groupby("interval", sort=False):
            rows = stacked(trials[["trial", "register"]], trials[frontends])
            table = score_table(rows, mean_of(rows[SCORE].to_numpy(float)), unit="trial")
            # Groups are usually sorted as text, but registers belong in order of pitch.
            codes, registers = pd.factorize(rows["register"])
            grouping = replace(table.grouping, groups=Labels(codes, list(registers)))
            compared = replace(table, grouping=grouping).against(MEL)
            scores[interval] = FrontendScores(compared, ABX_METRIC, "register", "trial", CAVEATS)
        return scores
