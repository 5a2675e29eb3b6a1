"""Print the tables of docs/results/gender-gap.md, from the stored studies or from your jobs."""

import argparse

import pandas as pd

from fairtone.report.estimates import percent, points
from fairtone.report.frontends import singer_findings
from fairtone.studies.frontends.singers import STUDY, read_singer_studies
from fairtone.studies.tradeoffs.analysis import Analysis, analyse, find_evaluation
from fairtone.studies.tradeoffs.sweep import read_sweep, study_runs
from fairtone.studies.tradeoffs.tradeoff import PointScores
from fairtone.training.methods import METHODS
from markdown_tables import print_markdown

STUDIES = {
    "frontends": STUDY,
    "methods": "methods",
    "encoders": "encoders",
}
ENCODERS = {"ssl": "wav2vec 2.0", "efficientnet": "EfficientNet"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, study in STUDIES.items():
        parser.add_argument(f"--{name}", nargs="*", default=[study], help="studies or jobs")
    arguments = parser.parse_args()
    for singers in read_singer_studies(study_runs(arguments.frontends)):
        print(f"{singers.corpus}\n")
        print_markdown(singer_findings.pitch_table(singers))
        print_markdown(singer_findings.gap_table(singers))
    for analysis in analyses(arguments.methods, "marg:COnP", "mir1k:RPA"):
        print_markdown(methods_table(analysis))
    if found := analyses(arguments.encoders, "marg:COnP", "marg:COn", ":RPA"):
        print_markdown(encoders_table(found))


def analyses(names: list[str], *tests: str) -> list[Analysis]:
    if not names:
        return []
    sweep = read_sweep(study_runs(names))
    evaluations = sweep.evaluations("test", ["gender"])
    return [analyse(sweep, ["gender"], find_evaluation(evaluations, test)) for test in tests]


def methods_table(analysis: Analysis) -> pd.DataFrame:
    """Give the trained points: ERM, and each method at its chosen strength."""
    tradeoff, rows = analysis.reported, []
    for name, result in tradeoff.results.items():
        if name in analysis.probes:
            is_baseline, change = result.is_baseline, points(result.utility_change)
            rows.append(
                {
                    f"{tradeoff.evaluation.metric} on {tradeoff.evaluation.corpus}": name,
                    **by_gender(result),
                    "U": percent(result.utility.value) if is_baseline else change,
                    "F": points(result.fairness if is_baseline else result.fairness_change),
                    "Probe (%)": percent(analysis.probes[name].score),
                }
            )
    # The probe does not depend on the test corpus, so it is given once.
    return pd.DataFrame(rows).iloc[:, : None if tradeoff.evaluation.metric == "RPA" else -1]


def encoders_table(found: list[Analysis]) -> pd.DataFrame:
    rows = []
    for tradeoff in (analysis.reported for analysis in found):
        for result in tradeoff.results.values():
            point = result.point
            encoder = ENCODERS[point.runs[0].recipe["network"]["encoder"]]
            changes = result.utility_change, result.fairness_change
            changes_text = ["" if point.strength is None else points(c) for c in changes]
            rows.append(
                {
                    "Model": f"{encoder}, {METHODS[point.method].title}",
                    "Score": f"{tradeoff.evaluation.metric} on {tradeoff.evaluation.corpus}",
                    **by_gender(result),
                    "U": percent(result.utility),
                    "F": points(result.fairness),
                    **dict(zip(("U, against ERM", "F, against ERM"), changes_text, strict=True)),
                }
            )
    return pd.DataFrame(rows)


def by_gender(result: PointScores) -> dict[str, str]:
    names = {"Women": "female", "Men": "male"}
    return {title: percent(result.scores.groups[name].value) for title, name in names.items()}


if __name__ == "__main__":
    main()
