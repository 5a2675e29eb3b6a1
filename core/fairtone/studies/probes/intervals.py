"""The result of ABX on synthetic tones a semitone, a quarter tone or a shruti apart."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.studies.probes.estimates import Scores, estimate

# The shrutis come in three sizes. This is the smallest, the pramana shruti: the ratio 81/80.
INTERVALS_CENTS = {"Semitone": 100.0, "Quarter tone": 50.0, "Shruti": 21.5}
REGISTERS_HZ = ((80, 160), (160, 320), (320, 640))
TRIALS_PER_REGISTER = 600
SNR_DB = (0, 30)


@dataclass(frozen=True, eq=False)
class IntervalTest:
    matched: bool
    trials: pd.DataFrame
    """A row for each ``trial`` and ``interval``: its ``register`` and each front-end's mark."""

    def scores(self) -> dict[str, Scores]:
        """Return each interval's scores by register. Trials are drawn independently."""
        names = [name for name in LABELS if name in self.trials]
        registers, scores = self.trials["register"].unique(), {}
        for interval, trials in self.trials.groupby("interval", sort=False):
            scores[str(interval)] = {
                # The audit sorts groups as text, and registers belong in order of pitch.
                name: replace(found, groups={key: found.groups[key] for key in registers})
                for name, found in estimate(trials, trials[names], ["register"], "trial").items()
            }
        return scores

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--json`` prints."""
        intervals = {
            interval: {name: asdict(found) for name, found in scores.items()}
            for interval, scores in self.scores().items()
        }
        trials = int(self.trials["trial"].nunique())
        return {
            "intervals": intervals,
            "matched": self.matched,
            "trials": trials,
            "synthetic": True,
        }
