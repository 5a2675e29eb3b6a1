"""The banks' deficits in resolution, in words and as a table."""

from collections.abc import Iterator

import pandas as pd

from fairtone.corpus.groups import UNKNOWN
from fairtone.corpus.statistics import PitchHistogram
from fairtone.frontends import LABELS
from fairtone.pitch import midi_to_hz
from fairtone.studies.probes.deficit import Deficits
from fairtone.wording import listed

_ALL_PITCH = 0.995


def deficit_finding(deficits: Deficits) -> str:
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


def voices_finding(histogram: PitchHistogram | None) -> str:
    """Name the group with the lowest voice, or return '' if none is lowest."""
    if histogram is None:
        return ""
    names = [name for name in histogram.distributions if name != UNKNOWN]
    medians = sorted((midi_to_hz(histogram.median_midi(name) or 0), name) for name in names)
    if len(medians) < 2 or medians[0][0] == medians[1][0]:
        return ""
    (low_hz, low), *others = medians
    span = " to ".join(dict.fromkeys(f"{others[end][0]:.0f}" for end in (0, -1)))
    return f"Median pitch is lowest for {low}, near {low_hz:.0f} Hz against {span} Hz."


def deficit_table(deficits: Deficits) -> pd.DataFrame:
    rows = [
        {
            "Front-end": LABELS[name],
            "Pitch of": group,
            "Corollary 1 (steps)": found.corollary,
            "Theorem 1 (% of pitch)": 100 * found.theorem,
            f"Pitch in {_band(deficits)} (%)": 100 * deficits.densities[group].share,
        }
        for name, groups in deficits.by_frontend.items()
        for group, found in groups.items()
    ]
    return pd.DataFrame(rows).round(1)


def deficit_caveats(deficits: Deficits) -> Iterator[str]:
    yield (
        f"A step is {100 * deficits.threshold:g}% of the frequency. Corollary 1 counts the steps "
        "between neighbouring filter centres, less one. Theorem 1 is the share of pitch at "
        "which there is more than one. At a step of 1% it is the same for nearly every bank."
    )
    yield (
        "The paper gives no value for either bound's constant, so neither is an error rate. "
        "Filters overlap, and a model can read a pitch between two centres."
    )
    if histogram := deficits.histogram:
        marks = f" The pitch is {' and '.join(histogram.marks)}." if histogram.marks else ""
        yield f"Each group's density is scaled to its pitch in {_band(deficits)}.{marks}"
        if outside := [group for group in histogram.amounts if group not in deficits.densities]:
            yield f"No pitch lies in {_band(deficits)} for {listed(outside)}."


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
