"""Print the manual's tables of the stored speech, music and sound studies.

`fairtone benchmark STUDY` gives each study in full.
"""

import numpy as np
import pandas as pd
from fairtone.stats.records import ALPHA

from fairtone.frontends import LABELS
from fairtone.report.cultures.standings import percent
from fairtone.report.numbers import format_p
from fairtone.studies.cultures.allocation import LEARNED, learned_filters
from fairtone.studies.cultures.languages import tonality_of
from fairtone.studies.recognition.benchmarks import Benchmark, benchmarks
from fairtone.studies.recognition.standings import Standings, standings
from fairtone.tasks.text import CER, MIXED, SEGMENT_ERROR, TONE_ERROR
from markdown_tables import print_markdown

Columns = dict[str, dict[str, str]]
"""By title, and then by system."""


def main() -> None:
    stored = {one.name: one for one in benchmarks() if one.is_bundled}
    studies = [stored[f"frontends-{n}"] for n in ("mandarin", "cantonese", "digits", "music")]
    mandarin, cantonese, digits, music = studies

    tones = standings(mandarin, "speaker", TONE_ERROR)
    segments = overall(standings(mandarin, None, SEGMENT_ERROR))
    print_systems(mandarin, overall(tones), by_group(tones), segments)
    errors = (standings(cantonese, None, metric) for metric in (TONE_ERROR, SEGMENT_ERROR))
    print_systems(cantonese, *map(overall, errors))
    words = standings(digits, "accent")
    print_systems(digits, overall(words), by_group(words))
    print_systems(music, *collections(standings(music, "collection")))
    print_systems(stored["sounds"], overall(standings(stored["sounds"])))
    print_learned_filters(studies)
    print_recogniser(stored["whisper-tiny"])


def overall(found: Standings) -> Columns:
    """A star marks a difference whose corrected p is below 0.05."""
    changes = {
        name: percent(one.against_mel, "+") + "*" * ((one.against_mel_p_value or 1) < ALPHA)
        for name, one in found.systems.items()
        if one.against_mel
    }
    scores = {name: percent(one.overall) for name, one in found.systems.items()}
    title = found.metric[0].upper() + found.metric[1:]
    return {title: scores} | ({"Against mel": changes} if changes else {})


def by_group(found: Standings) -> Columns:
    return {
        group: {name: f"{100 * s.groups[group].value:.1f}" for name, s in found.systems.items()}
        for group in found.units
    }


def collections(found: Standings) -> list[Columns]:
    systems = found.systems.items()
    return [
        {
            group: {name: percent(one.groups[group]) for name, one in systems},
            "Against mel": {
                name: percent(one.groups_against_mel[group], "+")
                for name, one in systems
                if one.groups_against_mel
            },
        }
        for group in found.units
    ]


def print_systems(study: Benchmark, *parts: Columns) -> None:
    print(f"{study.title}\n")
    table = pd.concat(map(pd.DataFrame, parts), axis=1).rename(index=LABELS)
    print_markdown(table.reset_index(names="Front-end", allow_duplicates=True))


def print_learned_filters(studies: list[Benchmark]) -> None:
    rows = [
        {
            "Study": one.benchmark.name,
            "Front-end": LABELS[name],
            "In range at first": round(one.share_before * one.start_hz.shape[1]),
            "After, by seed": ", ".join(
                f"{n:.0f}" for n in one.shares_after * one.end_hz.shape[1]
            ),
            "Median move (Hz)": f"{np.median(np.abs(one.end_hz - one.start_hz)):.0f}",
        }
        for name in LEARNED
        for one in learned_filters(studies, name)
    ]
    print("Learned filters\n")
    print_markdown(pd.DataFrame(rows))


def print_recogniser(audit: Benchmark) -> None:
    [system], tonality = audit.systems, tonality_of(audit)
    cer, wer = (standings(audit, "language", m).systems[system].groups for m in (CER, "WER"))
    rows = [
        (f"{name} (tonal)", percent(cer[name]), "")
        if tonality[name] == "tonal"
        else (name, percent(cer[name]), percent(wer[name]))
        for name in sorted(cer, key=lambda name: cer[name].value)
    ]
    print(f"{audit.title}\n")
    print_markdown(pd.DataFrame(rows, columns=["Language", CER, "WER"]))
    pooled = {m: standings(audit, "tonality", m).systems[system] for m in (MIXED, CER)}
    table = pd.DataFrame(
        {
            "With the language as the unit": metric,
            "Tonal": percent(one.groups["tonal"]),
            "Non-tonal": percent(one.groups["non-tonal"]),
            "Gap": percent(one.gap),
            "p": format_p(one.gap_p_value),
        }
        for metric, one in pooled.items()
    )
    print_markdown(table)


if __name__ == "__main__":
    main()
