"""Print the tables of docs/results/mitigation.md, from the stored studies.

With --repair it instead repairs a job's unmitigated models, on that many clips of each group, and
stores their test scores with its study. A model for which no adapter is found counts as it is.
"""

import argparse
import os
import tempfile
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import tomli_w

from explanations import fitted
from fairtone.auditing.audit import run_audit
from fairtone.auditing.options import Options
from fairtone.auditing.runs import write_repair_scores
from fairtone.corpus.manifest import read_manifest
from fairtone.io.folders import bundled
from fairtone.io.runs import REPAIR, create_run, now
from fairtone.report.estimates import percent, points
from fairtone.report.tradeoffs.findings import short_name
from fairtone.studies.tradeoffs.analysis import Analysis, analyse, find_evaluation
from fairtone.studies.tradeoffs.sweep import read_sweep, study_runs
from markdown_tables import print_markdown
from store_study import store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repair", nargs=4, metavar=("JOB", "CORPUS", "COLUMN", "CLIPS"))
    if repair := parser.parse_args().repair:
        store_repairs(*repair)
        return
    print_markdown(groups_table(analysis("vowels-methods", "group")))
    singing = [
        analysis("singing-methods", *on)
        for on in (("gender", "marg:COnP"), ("gender", "mir1k:RPA"), ("register", "qbsh:RPA"))
    ]
    print_markdown(worst_group_table(singing))
    for by in "age_group", "gender":
        print_markdown(groups_table(analysis("speech-methods", by)))


def analysis(study: str, by: str, on: str = "") -> Analysis:
    sweep = read_sweep(study_runs([study]))
    return analyse(sweep, [by], find_evaluation(sweep.evaluations("test", [by]), on))


def groups_table(found: Analysis) -> pd.DataFrame:
    """Give the baseline's scores, and below them every other point's changes."""
    tradeoff, rows = found.reported, []
    for name, result in tradeoff.results.items():
        changes = {"All": result.utility_change, **result.group_changes}
        cells = {group: points(change) for group, change in changes.items()}
        if result.is_baseline:
            scores = {"All": result.utility, **result.scores.groups}
            cells = {group: percent(score.value) for group, score in scores.items()}
        rows.append({f"{tradeoff.evaluation.metric.capitalize()} (%)": name} | cells)
    return pd.DataFrame(rows)


def worst_group_table(analyses: list[Analysis]) -> pd.DataFrame:
    first = analyses[0].reported
    table = pd.DataFrame(
        {"Method": [short_name(first, name) for name in first.results]}, list(first.results)
    )
    for tradeoff in (found.reported for found in analyses):
        worst, on = tradeoff.worst_group, tradeoff.evaluation
        table[f"{on.corpus}, {on.metric}: {worst}"] = {
            name: percent(one.scores.groups[worst].value)
            if one.is_baseline
            else points(one.group_changes[worst])
            for name, one in tradeoff.results.items()
        }
    table["marg, COnP: female"] = {
        name: percent(one.scores.groups["female"].value)
        if one.is_baseline
        else points(one.group_changes["female"].value)
        for name, one in first.results.items()
    }
    table["Probe (%)"] = {name: percent(probe.score) for name, probe in analyses[0].probes.items()}
    return table.fillna("")


def store_repairs(job: str, corpus: str, by: str, clips_per_group: str) -> None:
    runs = read_sweep(study_runs([job])).baselines[0].runs
    recipe = runs[0].recipe
    corpora = Path(recipe["corpora_folder"])
    tested = [{"manifest": e["manifest"]} for e in recipe["corpora"] if "test" in e["splits"]]
    for run in runs:
        fit, model = fitted(run.id, corpora / corpus, by, int(clips_per_group))
        print(f"Seed {(seed := run.record['seed'])}: {fit.adapter or 'no adapter was found'}")
        results = [
            run_audit(
                [model], read_manifest(corpora / e["manifest"]), Options(), experiment=fit.test
            )
            for e in tested
        ]
        own = {"name": "repair", "task": recipe["task"], "seed": seed, "corpora": tested}
        own |= {"method": {"name": REPAIR, "by": [by]}, "corpora_folder": str(corpora)}
        command = f"python benchmarks/mitigation.py --repair JOB {corpus} {by} {clips_per_group}"
        with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, FAIRTONE_HOME=home):
            repair = create_run(
                f"repair-{seed}", tomli_w.dumps(own), experiment=REPAIR, command=command
            )
            write_repair_scores(repair, results, always=True)
            repair.update(finished_at=now(), repair=asdict(results[0].repair.record))
            store(repair, bundled("assets") / "studies" / recipe["name"] / repair.id, [], [], None)


if __name__ == "__main__":
    main()
