"""Audit an existing recogniser, and keep its error counts in assets/recognisers/NAME.

Neither the corpus's sentences nor the recogniser's transcripts are kept.
"""

import argparse
import shlex
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pandas as pd

from fairtone.auditing.store import RECOGNISERS_FOLDER
from fairtone.io.files import write_record
from fairtone.io.folders import bundled
from fairtone.io.runs import FORMAT_VERSION, RUN_FILE, Run, now


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="its name on the hub")
    parser.add_argument("corpus", type=Path, help="a folder with a manifest")
    parser.add_argument("csv", type=Path, help="for the transcripts; reused if it exists")
    parser.add_argument("--split", default="test")
    parser.add_argument("--source", required=True, help="the corpus's credit and limits")
    given = parser.parse_args()
    options = ["--by", "language", "--model", given.model, "--split", given.split]
    if not given.csv.exists():
        audit = [sys.executable, "-m", "fairtone", "audit", given.corpus, *options]
        subprocess.run([*audit, "--csv", given.csv], check=True)

    name = given.corpus.name
    run = Run(bundled("assets") / RECOGNISERS_FOLDER / given.model.rpartition("/")[2])
    record = {
        "system": given.model,
        "task": "text",
        "seed": 0,
        "command": shlex.join(["fairtone", "audit", f"CORPORA/{name}", *options]),
        "source": given.source,
        "data": {name: {"is_synthetic": False}},
        "versions": {library: metadata.version(library) for library in ("torch", "transformers")},
        "finished_at": now(),
    }
    write_record(run.folder / RUN_FILE, FORMAT_VERSION, record)
    clips = pd.read_csv(given.csv).drop(columns=["text", "hypothesis"])
    numbers = [f"clip {number + 1}" for number in range(len(clips))]
    run.write_table("results", clips.assign(audio=numbers, corpus=name, split=given.split))


if __name__ == "__main__":
    main()
