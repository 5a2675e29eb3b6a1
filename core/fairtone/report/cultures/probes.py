"""The tests that need no training, in words, tables and JSON: ABX, intervals and deficits."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pandas as pd

from fairtone.corpus.groups import UNKNOWN
from fairtone.corpus.statistics import PitchHistogram
from fairtone.errors import Caveat
from fairtone.frontends import LABELS
from fairtone.pitch import midi_to_hz
from fairtone.report.blocks import NamedTable, Part, Plot
from fairtone.report.numbers import percent, points
from fairtone.report.studies import best_system, caveats_json, finding, scores_parts, system_json
from fairtone.studies.probes.abx import AbxRun, AbxTask
from fairtone.studies.probes.deficit import Deficits
from fairtone.studies.probes.intervals import CAVEATS, IntervalTest
from fairtone.studies.scores import FrontendScores
from fairtone.wording import counted, listed

if TYPE_CHECKING:
    import plotly.graph_objects as go

CONTRAST_LABELS = {"tone": "Tones", "final": "Vowels (finals)", "initial": "Consonants (initials)"}
_ALL_PITCH = 0.995

Percentages = Mapping[str, float]
"""The paper's, by front-end."""


def task_title(task: AbxTask) -> str:
    return f"{CONTRAST_LABELS[task.on]} {'across speakers' if task.across else 'within a speaker'}"


def abx_parts(
    run: AbxRun,
    by: Sequence[str],
    pitch: PitchHistogram | None = None,
    published: Percentages | None = None,
) -> list[Part]:
    scores, over_speakers = run.by_group(by), run.over_speakers(by)
    sentences = [finding(scores, task_title(run.task))]
    best = best_system(scores)
    lead = over_speakers.compared.overall_changes.get(best)
    if scores.unit != over_speakers.unit and lead and lead.low is not None:
        verdict = "holds" if lead.is_significant else "may not hold for other voices"
        speakers = counted(run.speakers, "speaker")
        sentences.append(f"{LABELS[best]}'s lead {verdict}: over {speakers} it is {points(lead)}.")
    text = " ".join([*sentences, _voices_finding(pitch)]).strip()
    return scores_parts(scores, text, published)


def abx_json(run: AbxRun, by: Sequence[str]) -> dict[str, Any]:
    """Return what ``fairtone abx --json`` prints: an audit with a metric a front-end."""
    metrics = {
        name: {
            **gaps.to_dict(),
            "over_speakers": system_json(run.over_speakers(by), name),
            "over_syllables": system_json(run.over_syllables(by), name),
        }
        for name, gaps in run.over_speakers(by).gaps.items()
    }
    return {
        "metrics": metrics,
        **asdict(run.task),
        "matched": run.matched,
        "triples": int(run.triples.sum()),
        "synthetic": run.is_synthetic,
        "caveats": caveats_json(run.by_group(by).caveats),
    }


def interval_parts(
    interval: str, scores: FrontendScores, published: Percentages | None = None
) -> list[Part]:
    text = finding(scores, f"{interval}, on synthetic tones")
    return scores_parts(scores, text, published)


def intervals_json(test: IntervalTest) -> dict[str, Any]:
    """Return what ``fairtone probe intervals --json`` prints."""
    return {
        "intervals": {
            interval: {name: system_json(scores, name) for name in scores.gaps}
            for interval, scores in test.scores.items()
        },
        "matched": test.matched,
        "trials": int(test.trials["trial"].nunique()),
        "synthetic": True,
        "caveats": caveats_json(CAVEATS),
    }


def tests_table(
    tests: Mapping[str, FrontendScores], published: Mapping[str, Percentages] | None = None
) -> pd.DataFrame:
    """Table 3: a row a front-end and a column a test, with any published percentage beside it."""
    columns = {}
    for title, scores in tests.items():
        columns[title] = {name: percent(one.overall_estimate) for name, one in scores.gaps.items()}
        if printed := (published or {}).get(title):
            columns[f"{title}, published"] = {name: f"{printed[name]:.1f}" for name in printed}
    return pd.DataFrame(columns).rename(index=LABELS).reset_index(names="ABX (%)")


def deficit_parts(deficits: Deficits) -> list[Part]:
    def draw() -> "go.Figure":
        from fairtone.report.cultures.figures import deficit_figure

        return deficit_figure(deficits)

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
    text = f"{_deficit_finding(deficits)} {_voices_finding(deficits.histogram)}".strip()
    return [text, Plot(draw, name="deficits"), NamedTable(table.round(1), "deficits")]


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


def _voices_finding(histogram: PitchHistogram | None) -> str:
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
