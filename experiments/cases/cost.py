"""What does `explain` cost apart from the model, and how often do random groups get a gap?

    python -m experiments.cases.cost CORPORA

No cause is established without a gap, so the second figure bounds the rate of false causes.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import fairtone
from fairtone.auditing.store import bundled_cases

DRAWS = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpus = parser.parse_args().corpora / "hillenbrand"
    started_s = time.perf_counter()
    # It costs nothing. Its answer depends on the clip's length, so that the groups differ.
    result = fairtone.explain(
        lambda audio: "ae" if audio.duration_s > 0.6 else "ih", corpus, "group"
    )
    taken_s = time.perf_counter() - started_s
    changed = len(result.rescored)
    print(f"{len(result.clips)} clips and {changed} changed copies took {taken_s:.0f} s.")

    random = np.random.default_rng(0)
    for case in filter(lambda case: case.explanation, bundled_cases()):
        speakers, gaps = case.clips["speaker"].unique(), 0
        for _ in range(DRAWS):
            halves = dict(zip(speakers, random.permutation(len(speakers)) % 2, strict=True))
            clips = case.clips.assign(half=case.clips["speaker"].map(halves))
            drawn = fairtone.Result(clips, {"lead": case.scoring[case.lead_metric]})
            gaps += drawn.regrouped(["half"]).metrics["lead"].is_established
        print(f"{case.title}: {gaps / DRAWS:.1%} of {DRAWS} random halves get a gap.")


if __name__ == "__main__":
    main()
