"""Standings as tables and sentences."""

from typing import Any

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.numbers import MISSING, format_p
from fairtone.stats.records import ALPHA
from fairtone.studies.recognition.standings import BASELINE, Standings
from fairtone.studies.tradeoffs.contrasts import Estimate

ONE_SEED = "With one seed, a difference may be the luck of training."


def group_table(found: Standings) -> pd.DataFrame:
    return _by_group(found, {name: one.groups for name, one in found.systems.items()}, "")


def group_change_table(found: Standings) -> pd.DataFrame:
    """Return each front-end's paired difference from mel within each group."""
    changes = {name: one.groups_against_mel for name, one in found.systems.items()}
    return _by_group(found, {name: own for name, own in changes.items() if own}, "+")


def _by_group(found: Standings, cells: dict[str, dict[str, Estimate]], sign: str) -> pd.DataFrame:
    """Put the longer of the two lists down the page."""
    table = pd.DataFrame(
        {
            LABELS.get(name, name): {group: percent(value, sign) for group, value in own.items()}
            for name, own in cells.items()
        }
    )
    if len(table) > len(table.columns):
        return table.rename_axis(found.by).reset_index(allow_duplicates=True)
    return table.T.rename_axis("System").reset_index(allow_duplicates=True)


def system_table(found: Standings) -> pd.DataFrame:
    """Leave out the columns that no system has."""
    rows: list[dict[str, Any]] = []
    for name, one in found.systems.items():
        row = {"System": LABELS.get(name, name), "Seeds": one.seeds}
        row[found.metric] = percent(one.overall)
        if one.against_mel:
            row["Against mel"] = percent(one.against_mel, "+")
            row["p"] = format_p(one.against_mel_p_value)
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def gap_table(found: Standings) -> pd.DataFrame:
    rows = []
    for name, one in found.systems.items():
        if one.gap is None or one.worst is None:
            continue
        row = {
            "System": LABELS.get(name, name),
            "Worst group": f"{one.worst_group}, {100 * one.worst.value:.1f}",
            "Gap": percent(one.gap),
            "Gap's p": format_p(one.gap_p_value),
            "Ratio": MISSING if one.ratio is None else f"{one.ratio:.2f}",
        }
        if one.gap_against_mel:
            row["Gap against mel"] = percent(one.gap_against_mel, "+")
            row["Reduction"] = (
                MISSING if one.gap_reduction is None else f"{one.gap_reduction:z.0%}"
            )
            row["p"] = format_p(one.gap_against_mel_p_value)
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def finding(found: Standings) -> str:
    """Say which front-ends differ from mel by more than chance, and which change its gap."""
    others = {LABELS.get(n, n): one for n, one in found.systems.items() if one.against_mel}
    if not others:
        scores = (
            f"{LABELS.get(n, n)} {one.overall.value:.1%}" for n, one in found.systems.items()
        )
        return f"{found.metric}: {', '.join(scores)}."
    mel, sign = found.systems[BASELINE], -1 if found.lower_is_better else 1
    changes = {
        name: sign * one.against_mel.value
        for name, one in others.items()
        if one.against_mel and _is_shown(one.against_mel_p_value)
    }
    sentences = [f"With mel, {found.metric} is {mel.overall.value:.1%}."]
    sentences += _named(changes, "Better", "Worse") or ["No front-end is shown to differ from it."]
    if mel.gap:
        gaps = {
            name: -one.gap_against_mel.value
            for name, one in others.items()
            if one.gap_against_mel and _is_shown(one.gap_against_mel_p_value)
        }
        sentences.append(f"Its gap by {found.by} is {100 * mel.gap.value:.1f} points.")
        sentences += _named(gaps, "Narrower", "Wider") or ["None is shown to change that."]
    if any(one.seeds == 1 for one in found.systems.values()):
        sentences.append(ONE_SEED)
    return " ".join(sentences)


def percent(estimate: Estimate, sign: str = "") -> str:
    """Write it in percent or points, with a ``sign`` of "+" for a difference."""
    value = f"{100 * estimate.value:{sign}z.1f}"
    if estimate.low is None or estimate.high is None:
        return value
    low, high = (f"{100 * end:{sign}z.1f}" for end in (estimate.low, estimate.high))
    return f"{value} ({low}{' to ' if sign else '–'}{high})"


def _is_shown(p_value: float | None) -> bool:
    return p_value is not None and p_value < ALPHA


def _named(gains: dict[str, float], up: str, down: str) -> list[str]:
    sides = {
        up: [name for name, gain in gains.items() if gain > 0],
        down: [name for name, gain in gains.items() if gain < 0],
    }
    return [f"{word}: {', '.join(names)}." for word, names in sides.items() if names]
