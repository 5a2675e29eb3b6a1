"""ABX on syllables and on intervals, in words, tables and JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from fairtone.corpus.groups import UNKNOWN
from fairtone.corpus.statistics import PitchHistogram
from fairtone.errors import caveats_json
from fairtone.frontends import LABELS
from fairtone.pitch import midi_to_hz
from fairtone.report.blocks import Part
from fairtone.report.numbers import percent, points
from fairtone.report.studies import best_system, finding, scores_parts, system_json
from fairtone.studies.probes.abx import AbxRun
from fairtone.studies.scores import Scores
from fairtone.wording import counted


def abx_parts(run: AbxRun, by: Sequence[str], pitch: PitchHistogram | None = None) -> list[Part]:
    scores, over_speakers = run.by_group(by), run.over_speakers(by)
    sentences = [finding(scores, run.task.title)]
    best = best_system(scores)
    lead = over_speakers.compared.overall_changes.get(best)
    if scores.unit != over_speakers.unit and lead and lead.low is not None:
        verdict = "holds" if lead.is_significant else "may not hold for other voices"
        speakers = counted(run.speakers, "speaker")
        sentences.append(f"{LABELS[best]}'s lead {verdict}: over {speakers} it is {points(lead)}.")
    text = " ".join([*sentences, voices_finding(pitch)]).strip()
    return scores_parts(scores, text)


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


def interval_parts(interval: str, scores: Scores) -> list[Part]:
    return scores_parts(scores, finding(scores, f"{interval}, on synthetic tones"))


def intervals_json(tests: Mapping[str, Scores], matched: bool) -> dict[str, Any]:
    """Return what ``fairtone probe intervals --json`` prints."""
    first = next(iter(tests.values()))
    return {
        "intervals": {
            interval: {name: system_json(scores, name) for name in scores.gaps}
            for interval, scores in tests.items()
        },
        "matched": matched,
        "trials": first.compared.clips,
        "synthetic": True,
        "caveats": caveats_json(first.caveats),
    }


def tests_table(tests: Mapping[str, Scores]) -> pd.DataFrame:
    """Table 3: a row a front-end, and a column a test."""
    columns = {
        title: {name: percent(score) for name, score in scores.overall.items()}
        for title, scores in tests.items()
    }
    return pd.DataFrame(columns).rename(index=LABELS).reset_index(names="ABX (%)")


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
