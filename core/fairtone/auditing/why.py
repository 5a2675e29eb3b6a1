"""Why groups differ: by pitch, by kind of error, and clip by clip."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from fairtone.auditing.record import Audit
from fairtone.auditing.run import OUT_OF_RANGE
from fairtone.auditing.shifts import meeting_finding, shift_curves, shift_finding
from fairtone.report.audit.gaps import unit_of
from fairtone.stats import Gaps
from fairtone.stats.pitch_matching import MatchedGap, matched_finding, matched_gap, score_by_pitch
from fairtone.tasks.note_errors import ERROR_MEANINGS

KIND_MEANINGS = ERROR_MEANINGS | {OUT_OF_RANGE: "a reference note that the model cannot give"}


@dataclass(frozen=True, eq=False)
class Reasons:
    """All in the audit's lead metric. ``error_rates`` are per reference note, a row a group."""

    metric: str
    unit: str
    by_pitch: pd.DataFrame
    matched: MatchedGap | None
    error_rates: pd.DataFrame
    shift_curves: pd.DataFrame | None
    pair: tuple[str, str] | None
    """The worst and the best group, if there are two."""

    @property
    def pitch_finding(self) -> str:
        if self.matched is None:
            return "There is no gap between two groups for pitch to explain."
        return matched_finding(self.matched, self.unit)

    @property
    def shift_finding(self) -> str | None:
        if self.shift_curves is None:
            return None
        finding = shift_finding(self.shift_curves, self.metric)
        if not self.pair or not set(self.pair) <= set(self.by_pitch["group"]):
            return finding
        worst, best = self.pair
        weighted = self.by_pitch["pitch_midi"] * self.by_pitch["share"]
        mean_midi = weighted.groupby(self.by_pitch["group"]).sum()
        apart = mean_midi[best] - mean_midi[worst]
        return f"{finding} {meeting_finding(self.shift_curves, worst, best, apart)}".strip()

    @property
    def errors_finding(self) -> str:
        rates = 100 * self.error_rates[list(ERROR_MEANINGS)]
        if rates.empty:
            return "Errors by kind need reference notes, and these clips have none."
        if not rates.any(axis=None):
            return "No note has an error."
        finding = f"The commonest kind of error is '{rates.mean().idxmax()}'."
        if self.pair and set(self.pair) <= set(rates.index):
            worst, best = (rates.loc[group] for group in self.pair)
            kind = (worst - best).idxmax()
            finding += (
                f" The worst group's excess is largest in '{kind}': {worst[kind]:.1f} per 100 "
                f"reference notes for {self.pair[0]}, against {best[kind]:.1f} for "
                f"{self.pair[1]}."
            )
        return finding

    @property
    def error_table(self) -> pd.DataFrame:
        table = (100 * self.error_rates).round(1)
        return table.rename_axis("Errors per 100 notes").reset_index()

    def to_dict(self) -> dict[str, Any]:
        curves = self.shift_curves
        return {
            "metric": self.metric,
            "at_equal_pitch": self.matched
            and asdict(self.matched) | {"verdict": self.matched.verdict},
            "errors_per_note": _with_nulls(self.error_rates).to_dict("index"),
            "transposition": None if curves is None else _with_nulls(curves).to_dict("records"),
        }


def explain(audit: Audit, by: Sequence[str], result: Gaps) -> Reasons:
    found = result.metrics[audit.lead_metric]
    cells = audit.with_groups(audit.pitches, by)
    pair = None
    if found.worst_group and found.best_group and (found.gap or 0) > 1e-12:
        pair = found.worst_group, found.best_group
    errors = audit.errors.reindex(columns=["audio", "notes", *KIND_MEANINGS])
    counts = audit.with_groups(errors, by).groupby("group")[["notes", *KIND_MEANINGS]]
    totals = counts.sum(min_count=1).astype(float).query("notes > 0")
    return Reasons(
        metric=audit.lead_metric,
        unit=unit_of(result),
        by_pitch=score_by_pitch(cells),
        matched=matched_gap(cells, *pair) if pair and set(pair) <= set(cells["group"]) else None,
        error_rates=totals.drop(columns="notes").div(totals["notes"], axis=0),
        shift_curves=shift_curves(audit, by),
        pair=pair,
    )


def ranked_clips(audit: Audit, by: Sequence[str], metric: str) -> dict[str, pd.Series]:
    """Return each group's scores by clip name, from its worst clip to its best."""
    table = audit.with_groups(audit.clips[["audio", metric]].dropna(), by).set_index("audio")
    groups = dict(list(table.sort_values(metric, kind="stable").groupby("group")[metric]))
    order = audit.gaps(by).metrics[metric].groups_and_unknown
    return {name: groups[name] for name in order if name in groups}


def _with_nulls(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).where(table.notna(), None)
