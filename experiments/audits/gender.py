"""Print the gaps between women and men in the stored audits of MARG."""

import pandas as pd

from benchmarks.markdown_tables import print_markdown
from fairtone.auditing.result import Result
from fairtone.auditing.store import bundled_results
from fairtone.report.numbers import format_p

OCTAVE = 12


def gap_row(found: Result) -> dict[str, str]:
    gaps = found.metrics[found.lead_metric]
    splits = 100 * found.breakdown.error_rates["split"]
    return {
        "System": found.origin.system_name,
        "Women minus men": f"{-100 * gaps.signed_gap:z.1f}",
        "p": format_p(gaps.p_value),
        "Smallest gap that they could show": f"{100 * gaps.evidence.detectable_gap:.1f}",
        "Split notes per 100, women / men": f"{splits['female']:.1f} / {splits['male']:.1f}",
    }


def shift_row(found: Result) -> dict[str, str]:
    curves = found.breakdown.shift_curves
    scores = 100 * curves.set_index(["round_trip", "semitones", "group"])["score"].sort_index()
    changes = scores.groupby(level=[0, 1]).mean() - scores["no", 0].mean()
    raised_gap = scores["no", 0, "female"] - scores["no", OCTAVE, "male"]

    def at_both_ends(round_trip: str) -> str:
        return " / ".join(f"{changes[round_trip, end]:+z.1f}" for end in (-OCTAVE, OCTAVE))

    return {
        "System": found.origin.system_name,
        "Women minus men, with the men an octave up": f"{raised_gap:z.1f}",
        "Change at -12 / +12 semitones": at_both_ends("no"),
        "The control's change": at_both_ends("yes"),
    }


def main() -> None:
    audits = [one for one in bundled_results() if "semitones" in one.rescored]
    found = [one.regrouped(["gender"]) for one in audits]
    for row in gap_row, shift_row:
        print_markdown(pd.DataFrame(map(row, found)))


if __name__ == "__main__":
    main()
