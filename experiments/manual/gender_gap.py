"""Print the tables of docs/results/gender-gap.md, from the stored studies or from your jobs."""

import argparse

import pandas as pd

from benchmarks.markdown_tables import print_markdown
from fairtone.mitigation.catalogue import METHODS
from fairtone.report.frontends import singer_findings
from fairtone.report.numbers import percent, points
from fairtone.studies.frontends.singers import STUDY, read_singer_studies
from fairtone.studies.tradeoffs.analysis import Analysis, analyse
from fairtone.studies.tradeoffs.sweep import read_sweep, study_runs

STUDIES = {
    "frontends": STUDY,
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
    if found := analyses(arguments.encoders, "marg:COnP", "marg:COn", ":RPA"):
        print_markdown(encoders_table(found))


def analyses(names: list[str], *tests: str) -> list[Analysis]:
    if not names:
        return []
    sweep = read_sweep(study_runs(names))
    return [analyse(sweep, ["gender"], test) for test in tests]


def encoders_table(found: list[Analysis]) -> pd.DataFrame:
    rows = []
    for tradeoff in (analysis.reported for analysis in found):
        for name, point in tradeoff.points.items():
            groups = tradeoff.compared.gaps[name].groups
            encoder = ENCODERS[point.runs[0].recipe["network"]["encoder"]]
            changes = tradeoff.utility_change(name), tradeoff.fairness_change(name)
            changes_text = ["" if point.strength is None else points(c) for c in changes]
            rows.append(
                {
                    "Model": f"{encoder}, {METHODS[point.method].title}",
                    "Score": f"{tradeoff.evaluation.metric} on {tradeoff.evaluation.corpus}",
                    "Women": percent(groups["female"].score),
                    "Men": percent(groups["male"].score),
                    "U": percent(tradeoff.utility(name)),
                    "F": points(tradeoff.fairness(name)),
                    **dict(zip(("U, against ERM", "F, against ERM"), changes_text, strict=True)),
                }
            )
    return pd.DataFrame(rows)


if __name__ == "__main__":
    main()
