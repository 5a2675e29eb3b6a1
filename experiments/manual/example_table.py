"""Write the Audit page's synthetic table of results. No system was run to make it."""

import numpy as np
import pandas as pd

from fairtone.io.folders import bundled

_SPEAKERS, _CLIPS_EACH, _SEEDS = 24, 4, 3
# The true F1 of women and of men: the second system trades some of one for more of the other.
_SYSTEMS = {"baseline": (0.86, 0.72), "retrained": (0.84, 0.80)}


def main() -> None:
    rng = np.random.default_rng(0)
    shape = len(_SYSTEMS), _SEEDS, _SPEAKERS, _CLIPS_EACH
    system, seed, speaker, clip = (index.ravel() for index in np.indices(shape))
    is_male = speaker % 2
    f1 = (
        np.array(list(_SYSTEMS.values()))[system, is_male]
        + rng.normal(0, 0.04, _SPEAKERS)[speaker]
        + rng.normal(0, 0.008, (len(_SYSTEMS), _SEEDS, 2))[system, seed, is_male]
        + rng.normal(0, 0.03, len(clip))
    )
    table = pd.DataFrame(
        {
            "clip": [f"synthetic_{number:02}" for number in speaker * _CLIPS_EACH + clip + 1],
            "speaker": [f"voice{number + 1}" for number in speaker],
            "gender": np.where(is_male, "male", "female"),
            "age": rng.integers(18, 75, _SPEAKERS)[speaker],
            "system": np.array(list(_SYSTEMS))[system],
            "seed": seed + 1,
            "f1": f1.clip(0, 1).round(3),
        }
    )
    table.to_csv(bundled("assets") / "synthetic-results.csv", index=False)


if __name__ == "__main__":
    main()
