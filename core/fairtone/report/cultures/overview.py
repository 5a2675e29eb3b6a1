"""Which front-end should I use? One table of the stored studies, and what follows from it."""

from collections.abc import Sequence

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.style import spelt_out
from fairtone.stats.estimates import Estimate
from fairtone.stats.table import SideBySide
from fairtone.studies.benchmark import Benchmark, score_benchmark
from fairtone.studies.catalogue import studies
from fairtone.studies.cultures import bundled_costs, stored_claims
from fairtone.studies.frontends.singers import STUDY, read_singer_studies
from fairtone.tasks.error_rates import SEGMENT_ERROR, TONE_ERROR

TONE_STUDY = "frontends-mandarin"
TONES, SEGMENTS = "Tone errors (%) ↓", "Segment errors (%) ↓"
LOW_VOICES, MUSIC, COST = "Low voices (%) ↑", "Music (%) ↑", "Cost (× mel) ↓"
OVERVIEW_KEY = (
    "The arrows point to better. Tones and segments (vowels and consonants) are of Mandarin "
    "syllables. Low voices is the share of notes right (COnP) when singers are moved down an "
    "octave. Music is naming the makam of melodies in a synthetic voice, with their microtones "
    "kept. All models are small. Dual is Fairtone's own front-end: a long window for the low "
    "bands, and mel's short one for the rest."
)
_OUTCOMES = {
    "Agrees": "Match",
    "Smaller": "Smaller or larger",
    "Larger": "Smaller or larger",
    "Opposite": "None, or opposite",
    "No effect shown": "None, or opposite",
}
_OTHER = "Other"


def frontend_overview(benchmarks: Sequence[Benchmark]) -> tuple[str, pd.DataFrame]:
    """Return the recommendation, and a row of figures for each front-end."""
    stored = {one.name: one for one in benchmarks if one.is_bundled}
    tones = score_benchmark(stored[TONE_STUDY], None, TONE_ERROR).compared
    segments = score_benchmark(stored[TONE_STUDY], None, SEGMENT_ERROR).compared
    music = score_benchmark(stored["frontends-makam"], "pitch")
    [singing] = (study for study in studies() if study.is_bundled and study.name == STUDY)
    low = read_singer_studies(singing.runs)[0].scores_an_octave_down
    shares = {
        TONES: _overall(tones),
        SEGMENTS: _overall(segments),
        LOW_VOICES: _overall(low),
        MUSIC: {
            name: music.table.metric.score(music.table.grouping.by_group(rows)["as performed"])
            for name, rows in music.rows.items()
        },
    }
    table = (100 * pd.DataFrame(shares)).assign(**{COST: bundled_costs().against_mel}).round(1)
    advice = recommendation(tones, segments, shares[LOW_VOICES])
    return advice, table.rename(index=LABELS).reset_index(names="Front-end")


def recommendation(tones: SideBySide, segments: SideBySide, low_voices: dict[str, float]) -> str:
    """Of those that clearly beat mel in tones, prefer one that is no worse in segments."""
    better = [name for name in tones.gaps if _clear_change(tones, name) < 0]
    if not better:
        return "Stay with mel: no other front-end clearly makes fewer tone errors."
    unharmed = [name for name in better if _clear_change(segments, name) <= 0]
    best = spelt_out(max(unharmed or better, key=low_voices.__getitem__))
    if unharmed:
        return (
            f"Use {best}: of those that make fewer tone errors than mel at no clear cost in "
            "vowels and consonants, it serves low voices best."
        )
    return f"Use {best} where tones or low voices matter most, and mel for vowels and consonants."


def claims_overview() -> tuple[str, pd.DataFrame]:
    """Sum up the verdicts on the paper's claims, in a sentence and by section."""
    claims = stored_claims()
    table = pd.crosstab(claims["Section"], claims["Verdict"].map(_OUTCOMES).fillna(_OTHER))
    outcomes = dict.fromkeys([*_OUTCOMES.values(), _OTHER])
    table = table.reindex(claims["Section"].unique(), columns=list(outcomes), fill_value=0)
    holds, other_size, fails, others = table.sum()
    text = (
        f"Of {table.to_numpy().sum()} tests of the paper's claims, our figure matches in "
        f"{holds or 'none'}, is smaller or larger in {other_size}, and is absent or reversed in "
        f"{fails}. The other {others} cannot tell, or have no figure to match."
    )
    return text, table.rename_axis(columns=None).reset_index(names="Claims about")


def excludes_zero(change: Estimate) -> bool:
    """This follows the interval, which is not corrected for other comparisons as p may be."""
    return change.low is not None and change.high is not None and change.low * change.high > 0


def _overall(scores: SideBySide) -> dict[str, float]:
    return {name: one.overall_estimate.value for name, one in scores.gaps.items()}


def _clear_change(scores: SideBySide, name: str) -> float:
    change = scores.overall_changes.get(name)
    return change.value if change and excludes_zero(change) else 0
