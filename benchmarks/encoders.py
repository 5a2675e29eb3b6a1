"""Print the tables of docs/results/gender-gap.md, from the stored studies or from your jobs."""

import argparse

import pandas as pd

from fairtone.report.frontends import singer_findings
from fairtone.report.tradeoffs.findings import points, with_interval
from fairtone.studies.frontends.singers import STUDY, read_singers
from fairtone.studies.tradeoffs.analysis import Analysis, analyse, find_basis
from fairtone.studies.tradeoffs.plane import Placed
from fairtone.studies.tradeoffs.sweep import read_sweep, study_runs
from fairtone.training.methods import METHODS
from markdown_tables import print_markdown

STUDIES = {
    "frontends": STUDY,
    "methods": "methods",
    "whitening": "methods-whitening",
    "encoders": "encoders",
}
ENCODERS = {"ssl": "wav2vec 2.0", "efficientnet": "EfficientNet"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, study in STUDIES.items():
        parser.add_argument(f"--{name}", nargs="*", default=[study], help="studies or jobs")
    arguments = parser.parse_args()
    for singers in read_singers(study_runs(arguments.frontends)):
        print(f"{singers.corpus}\n")
        print_markdown(singer_findings.pitch_table(singers))
        print_markdown(singer_findings.gap_table(singers))
    for analysis in analyses(arguments.methods, "marg:COnP", "mir1k:RPA"):
        print_markdown(methods_table(analysis))
    for analysis in analyses(arguments.whitening, "marg:COnP", "mir1k:RPA"):
        print_markdown(methods_table(analysis))
    if found := analyses(arguments.encoders, "marg:COnP", "marg:COn", ":RPA"):
        print_markdown(encoders_table(found))


def analyses(names: list[str], *tests: str) -> list[Analysis]:
    if not names:
        return []
    sweep = read_sweep(study_runs(names))
    bases = sweep.bases("test", ["gender"])
    return [analyse(sweep, ["gender"], find_basis(bases, test)) for test in tests]


def methods_table(analysis: Analysis) -> pd.DataFrame:
    """Give the points that have several seeds: ERM, and each method at its chosen strength."""
    plane, rows = analysis.plane, []
    for name, placed in plane.placed.items():
        if len(placed.seed_figures) > 1:
            is_start = placed is plane.baseline
            change = with_interval(placed.utility_change)
            rows.append(
                {
                    f"{plane.basis.metric} on {plane.basis.place}": name,
                    **by_gender(placed),
                    "U": points(placed.utility.value, "") if is_start else change,
                    "F": with_interval(placed.fairness if is_start else placed.fairness_change),
                    "Probe (%)": points(analysis.readings[name].score, ""),
                }
            )
    # The probe does not depend on the test corpus, so it is given once.
    return pd.DataFrame(rows).iloc[:, : None if plane.basis.metric == "RPA" else -1]


def encoders_table(found: list[Analysis]) -> pd.DataFrame:
    rows = []
    for plane in (analysis.plane for analysis in found):
        for placed in plane.placed.values():
            point = placed.point
            encoder = ENCODERS[point.runs[0].recipe["network"]["encoder"]]
            changes = placed.utility_change, placed.fairness_change
            changes_text = [with_interval(c) * (point.strength is not None) for c in changes]
            rows.append(
                {
                    "Model": f"{encoder}, {METHODS[point.method].title}",
                    "Score": f"{plane.basis.metric} on {plane.basis.place}",
                    **by_gender(placed),
                    "U": with_interval(placed.utility, sign=""),
                    "F": with_interval(placed.fairness),
                    **dict(zip(("U, against ERM", "F, against ERM"), changes_text, strict=True)),
                }
            )
    return pd.DataFrame(rows)


def by_gender(placed: Placed) -> dict[str, str]:
    names = {"Women": "female", "Men": "male"}
    return {title: points(placed.groups[name].after, "") for title, name in names.items()}


if __name__ == "__main__":
    main()
