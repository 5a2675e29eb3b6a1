"""Copy the finished runs of some jobs to assets/studies/NAME, so that they ship with Fairtone.

Scores and attributes are kept. Weights, paths, transcripts and the names of clips and classes are
not, since a corpus's labels are not ours to pass on. Runs that are there already stay.
"""

import argparse
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import tomli_w

from fairtone.corpus.manifest import read_manifest
from fairtone.io.folders import bundled
from fairtone.io.records import write_record
from fairtone.io.runs import FORMAT_VERSION, RECIPE_FILE, RUN_FILE, Run, finished_runs

TEXT_COLUMNS = ("text", "reference", "hypothesis")
CLASS_COLUMNS = ("label", "predicted")
CURVE_POINTS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("jobs", nargs="+")
    parser.add_argument("--drop", action="append", default=[], help="a column that is a label")
    parser.add_argument("--skip", action="append", default=[], help="a table to leave out")
    parser.add_argument("--source", help="the corpora's credit and limits, shown with the results")
    arguments = parser.parse_args()
    for job in arguments.jobs:
        if not (runs := [run for run in finished_runs() if run.record.get("job") == job]):
            parser.error(f"the job '{job}' has no finished run")
        for run in runs:
            folder = bundled("assets") / "studies" / arguments.name / run.id
            store(run, folder, arguments.drop, arguments.skip, arguments.source)
        print(f"Stored {len(runs)} runs of {job}.")


def store(run: Run, folder: Path, drop: list[str], skip: list[str], source: str | None) -> None:
    record, recipe = run.record | ({"source": source} if source else {}), run.recipe
    corpora_folder = recipe.pop("corpora_folder")
    manifests = [Path(corpora_folder, entry["manifest"]) for entry in recipe["corpora"]]
    rows = {
        name: read_manifest(path).rows
        for name, path in zip(record["data"], manifests, strict=True)
    }
    tables = {
        name: thinned(table) if name == "curves" else anonymous(table, rows, drop)
        for name in record["numeric_columns"]
        if name not in skip and (table := run.table(name)) is not None
    }
    record["numeric_columns"] = {
        name: list(table.select_dtypes("number")) for name, table in tables.items()
    }
    record_text = without_paths(json.dumps(record), corpora_folder)
    recipe_text = without_paths(tomli_w.dumps(recipe), corpora_folder)

    shutil.rmtree(folder, ignore_errors=True)
    write_record(folder / RUN_FILE, FORMAT_VERSION, json.loads(record_text))
    (folder / RECIPE_FILE).write_text(recipe_text, encoding="utf-8")
    for name, table in tables.items():
        packing = {"method": "gzip", "mtime": 0}
        table.to_csv(
            folder / f"{name}.csv.gz", index=False, float_format="%.5g", compression=packing
        )


def thinned(curves: pd.DataFrame) -> pd.DataFrame:
    steps = curves["step"].unique()
    kept = steps[:: -max(1, len(steps) // CURVE_POINTS)]
    return curves[curves["step"].isin(kept) | (curves["split"] != "train")]


def anonymous(table: pd.DataFrame, rows: dict[str, pd.DataFrame], drop: list[str]) -> pd.DataFrame:
    """Number clips by their row of the manifest, so that they pair up across runs."""
    table = table.drop(columns=[*TEXT_COLUMNS, *drop], errors="ignore")
    classes = [name for name in CLASS_COLUMNS if name in table]
    known = {label for cells in rows.values() for label in cells.get("label", ())} - {""}
    codes = {label: f"class {number}" for number, label in enumerate(sorted(known), 1)} | {"": ""}
    numbers = {
        (corpus, audio): f"clip {number}"
        for corpus, cells in rows.items()
        for number, audio in enumerate(cells["audio"], 1)
    }
    clips = [numbers[key] for key in zip(table["corpus"], table["audio"], strict=True)]
    return table.assign(audio=clips, **{c: [codes[label] for label in table[c]] for c in classes})


def without_paths(text: str, corpora_folder: str) -> str:
    checkout = bundled("assets").parent
    text = text.replace(f"{checkout}/", "").replace(corpora_folder, "CORPORA")
    if path := re.search(r"""["' =](/[\w.-]+/[^"' ]*)""", text):
        raise SystemExit(
            f"The run names {path[1]}. Give corpora by corpora_folder, models by name."
        )
    return text


if __name__ == "__main__":
    main()
