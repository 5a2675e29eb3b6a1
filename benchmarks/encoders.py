"""Print the findings and tables of docs/encoders.md, from the stored studies."""

import argparse

import numpy as np
import pandas as pd

from fairtone.comparison import singer_findings as findings
from fairtone.comparison.singers import STUDY, read_singers
from fairtone.tradeoffs.plane import measure_plane
from fairtone.tradeoffs.points import Point
from fairtone.tradeoffs.sweep import read_sweep, study_runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frontends", default=STUDY, help="a study or a job")
    parser.add_argument("--encoders", nargs="*", default=["encoders"], help="studies or jobs")
    arguments = parser.parse_args()
    for singers in read_singers(study_runs([arguments.frontends])):
        print(f"## {singers.corpus}\n\n{findings.pitch_finding(singers)}\n")
        print_table(findings.pitch_table(singers))
        print(f"{findings.gap_finding(singers)}\n")
        print_table(findings.gap_table(singers))
    if arguments.encoders:
        print_encoders(arguments.encoders)


def print_encoders(names: list[str]) -> None:
    sweep, rows = read_sweep(study_runs(names)), []
    for basis in sweep.bases("test", ["gender"]):
        for placed in measure_plane(sweep, basis, ["gender"]).placed.values():
            groups = {key: f"{100 * score.after:.1f}" for key, score in placed.groups.items()}
            rows.append(
                {
                    "Score": f"{basis.place} {basis.metric}",
                    "Model": model_name(placed.point),
                    "All (%)": findings.bracketed(placed.utility, sign=""),
                    **groups,
                    "Gap (points)": findings.bracketed(placed.fairness),
                    "All, against the first": findings.bracketed(placed.utility_change),
                    "Gap, against the first": findings.bracketed(placed.fairness_change),
                }
            )
    print("## Encoders\n")
    print_table(pd.DataFrame(rows))
    for point in sweep.points:
        for run in point.runs:
            print(f"{model_name(point)}: probe {run.record['measures'].get('probe')}")


def model_name(point: Point) -> str:
    return f"{point.runs[0].recipe['network']['encoder']}, {point.method}"


def print_table(table: pd.DataFrame) -> None:
    rule = ["---", *["--:"] * (table.shape[1] - 1)]
    for row in np.vstack([table.columns, rule, table.to_numpy()]):
        print(f"| {' | '.join(row)} |")
    print()


if __name__ == "__main__":
    main()
