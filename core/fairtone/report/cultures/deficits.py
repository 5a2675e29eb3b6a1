"""The deficits of Corollary 1 and Theorem 1 in words, a table and a figure."""

from functools import partial

import pandas as pd
import plotly.graph_objects as go

from fairtone.errors import Caveat
from fairtone.frontends import LABELS
from fairtone.report.blocks import NamedTable, Part, Plot
from fairtone.report.cultures.probes import voices_finding
from fairtone.report.systems import MAX_DRAWN_GROUPS, rows_figure
from fairtone.stats.estimates import Estimate
from fairtone.studies.probes.deficit import Deficits
from fairtone.wording import listed

_ALL_PITCH = 0.995


def deficit_parts(deficits: Deficits) -> list[Part]:
    table = pd.DataFrame(
        {
            "Front-end": LABELS[name],
            "Pitch of": group,
            "Corollary 1 (steps)": deficit.corollary,
            "Theorem 1 (% of pitch)": 100 * deficit.theorem,
            f"Pitch in {_band(deficits)} (%)": 100 * deficits.densities[group].share,
        }
        for name, groups in deficits.by_frontend.items()
        for group, deficit in groups.items()
    )
    text = f"{_deficit_finding(deficits)} {voices_finding(deficits.histogram)}".strip()
    return [
        text,
        Plot(partial(_figure, deficits), name="deficits"),
        NamedTable(table.round(1), "deficits", 1),
    ]


def deficit_caveats(deficits: Deficits) -> list[Caveat]:
    texts = {
        "bounds": f"A step is {100 * deficits.threshold:g}% of the frequency. Corollary 1 counts "
        "the steps between neighbouring filter centres, less one. Theorem 1 is the share of pitch "
        "at which there is more than one. At a step of 1% it is the same for nearly every bank.",
        "no_error_rate": "The paper gives no value for either bound's constant, so neither is an "
        "error rate. Filters overlap, and a model can read a pitch between two centres.",
    }
    if histogram := deficits.histogram:
        marks = f" The pitch is {' and '.join(histogram.marks)}." if histogram.marks else ""
        texts["pitch"] = (
            f"Each group's density is scaled to its pitch in {_band(deficits)}.{marks}"
        )
        if outside := [group for group in histogram.amounts if group not in deficits.densities]:
            texts["unscored"] = f"No pitch lies in {_band(deficits)} for {listed(outside)}."
    return [Caveat(code, text) for code, text in texts.items()]


def _deficit_finding(deficits: Deficits) -> str:
    banks = deficits.by_frontend
    first = next(iter(banks))
    by_group = {group: found.corollary for group, found in banks[first].items()}
    low, high = min(by_group, key=by_group.__getitem__), max(by_group, key=by_group.__getitem__)
    text = f"{LABELS[first]}'s deficit in this range is {by_group[high]:.1f} for {high}"
    text += "." if low == high else f" and {by_group[low]:.1f} for {low}."
    if (least := min(banks, key=lambda bank: banks[bank][high].corollary)) != first:
        text += f" {LABELS[least]} has the least, {banks[least][high].corollary:.1f}"
        text += "." if low == high else f" for {high}."
    return f"{text} {_theorem_finding(deficits)}"


def _theorem_finding(deficits: Deficits) -> str:
    shares = [one.theorem for groups in deficits.by_frontend.values() for one in groups.values()]
    bound = f"At a step of {100 * deficits.threshold:g}%, Theorem 1's bound"
    if min(shares) >= _ALL_PITCH:
        return f"{bound} covers all pitch in every bank here, so it cannot rank them."
    if max(shares) - min(shares) < 1 - _ALL_PITCH:
        return f"{bound} covers {max(shares):.0%} of the pitch."
    return f"{bound} covers from {min(shares):.0%} to {max(shares):.0%} of the pitch."


def _band(deficits: Deficits) -> str:
    return f"{deficits.band.low_hz:g}–{deficits.band.high_hz:g} Hz"


def _figure(deficits: Deficits) -> go.Figure:
    """Draw Corollary 1's deficit. Of many groups, only the best and the worst served are drawn."""
    first = next(iter(deficits.by_frontend.values()))
    groups = sorted(first, key=lambda group: first[group].corollary)
    title = "Corollary 1's deficit (steps, lower is finer)"
    if len(groups) > MAX_DRAWN_GROUPS:
        title += ", for the groups at both ends"
        groups = groups[: MAX_DRAWN_GROUPS // 2] + groups[-(MAX_DRAWN_GROUPS // 2) :]
    rows = {
        LABELS[name]: {group: Estimate(bank[group].corollary) for group in groups}
        for name, bank in deficits.by_frontend.items()
    }
    figure = rows_figure(rows, title, lambda deficit: f"{deficit.value:.1f}", scale=1)
    return figure.update_xaxes(rangemode="tozero").update_layout(showlegend=True)
