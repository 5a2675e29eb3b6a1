"""Finished runs with made-up scores, for the tests of trade-offs."""

import numpy as np
import pandas as pd
import tomli_w

from fairtone.io.runs import create_run, now, runs_folder

SCORES = {"female": 0.8, "male": 0.7}


def clips(scores=SCORES, split="test", *, corpus="made-up", speakers=4, noise=0.0, rng=None):
    """Two clips a speaker. Speakers differ from each other, but average to their group's score."""
    rng = rng or np.random.default_rng(0)
    rows = [
        {
            "corpus": corpus,
            "split": split,
            "audio": f"{split} {group} {speaker} {take}",
            "speaker": f"{split} {group} {speaker}",
            "gender": group,
            "COnP": score + 0.02 * (speaker - (speakers - 1) / 2) + luck,
        }
        for group, score in scores.items()
        for speaker, luck in enumerate(rng.normal(0, noise, speakers))
        for take in range(2)
    ]
    return pd.DataFrame(rows)


def finished_run(
    tables, method="erm", strength=None, seed=0, *, job="sweep", probe=None, settings=None, **more
):
    table = pd.concat(tables, ignore_index=True)
    method = {"name": method, "by": ["gender"], **(settings or {})}
    method |= {"strength": strength} if strength else {}
    recipe = {"name": job, "task": "notes", "seed": seed, "method": method, **more}
    number = len(list(runs_folder().glob("*"))) + 1
    run = create_run(f"{job}-{number}", tomli_w.dumps(recipe), job=job, varied={"seed": seed})
    run.write_table("results", table)
    facts = {"fingerprint": "made up", "is_synthetic": False, "is_model_labelled": False}
    reading = {"score": probe, "chance": 0.5, "metric": "balanced accuracy", "speakers": 8}
    run.update(
        data=dict.fromkeys(table["corpus"], facts),
        measures={"probe": {"gender": reading}} if probe else {},
        finished_at=now(),
    )
    return run


def point(female, male, *arguments, test=None, speakers=4, noise=0.0, rng=None, **more):
    """A run with these scores on the valid split, and on the test split too unless told others."""
    tables = [
        clips(dict(zip(SCORES, pair, strict=True)), split, speakers=speakers, noise=noise, rng=rng)
        for split, pair in (("valid", (female, male)), ("test", test or (female, male)))
    ]
    return finished_run(tables, *arguments, **more)
