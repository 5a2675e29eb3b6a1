"""Draw the figures of docs/results.md from the stored results. It needs Chromium."""

import argparse
import io
from collections.abc import Callable
from pathlib import Path

import plotly.graph_objects as go
from PIL import Image

from experiments.manual.recognition import stored
from experiments.probes.measure import syllable_tests
from fairtone.auditing.result import Result
from fairtone.auditing.store import CASES_FOLDER, read_result
from fairtone.frontends import LABELS
from fairtone.io.files import write_file
from fairtone.io.folders import bundled
from fairtone.report.audit.causes import causes_figure
from fairtone.report.audit.repairs import repair_figure
from fairtone.report.numbers import percent
from fairtone.report.printing import figure_file
from fairtone.report.systems import rows_figure, systems_figure
from fairtone.report.tradeoffs.figures import View, tradeoff_figure
from fairtone.studies.benchmark import score_benchmark
from fairtone.studies.frontends.singers import STUDY, read_singer_studies
from fairtone.studies.probes.stored import bundled_probes
from fairtone.studies.tradeoffs.sweep import read_sweep, study_runs
from fairtone.studies.tradeoffs.tradeoff import analyse
from fairtone.tasks.error_rates import CER

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "figures"


def case(name: str) -> Result:
    result = read_result(bundled("assets") / CASES_FOLDER / name)
    return result.regrouped(result.experiments_by)


def whisper_languages() -> go.Figure:
    return systems_figure(score_benchmark(stored("whisper-tiny"), "language", CER).compared, CER)


def low_voices() -> go.Figure:
    (marg,) = (one for one in read_singer_studies(study_runs([STUDY])) if one.corpus == "marg")
    rows = {LABELS[name]: gaps.group_estimates for name, gaps in marg.scores.gaps.items()}
    return rows_figure(rows, "COnP on MARG (%)", percent)


def methods() -> go.Figure:
    sweep = read_sweep(study_runs(["singing-methods"]))
    return tradeoff_figure(View(analyse(sweep, ["gender"], "marg:COnP").reported))


def tones() -> go.Figure:
    tests = syllable_tests(bundled_probes()["mandarin_syllables"])
    parts = "Tones", "Vowels", "Consonants"
    rows = {
        label: {part: tests[part].gaps[name].overall_estimate for part in parts}
        for name, label in LABELS.items()
    }
    return rows_figure(rows, "ABX on Mandarin syllables (%)", percent)


FIGURES: dict[str, Callable[[], go.Figure]] = {
    "whisper-languages": whisper_languages,
    "whisper-repair": lambda: repair_figure(case("8-speechocean-whisper").repair),
    "vowel-causes": lambda: causes_figure(case("1-vowels").explanation),
    "vowel-repair": lambda: repair_figure(case("1-vowels").repair),
    "low-voices": low_voices,
    "methods": methods,
    "tones": tones,
}


def small_png(figure: go.Figure) -> bytes:
    """Bring a figure that is drawn for print down to a screen's size, in 256 colours."""
    image, png = Image.open(io.BytesIO(figure_file(figure, ".png"))), io.BytesIO()
    image.convert("RGB").reduce(3).quantize().save(png, "PNG", optimize=True)
    return png.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figures", nargs="+", choices=list(FIGURES), default=list(FIGURES))
    FOLDER.mkdir(exist_ok=True)
    for name in parser.parse_args().figures:
        write_file(FOLDER / f"{name}.png", small_png(FIGURES[name]()))


if __name__ == "__main__":
    main()
