"""The transposition test: the singer stays the same while the pitch moves."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from fairtone.auditing.record import Audit
from fairtone.auditing.references import Reference
from fairtone.auditing.systems import Listener, System
from fairtone.corpus.groups import UNKNOWN
from fairtone.corpus.manifest import Corpus, Progress
from fairtone.errors import InputError
from fairtone.interventions.transposed_corpus import Copy, shifted_copies
from fairtone.io.audio import Audio, load_audio
from fairtone.io.notes import Notes
from fairtone.stats import gaps

SHIFT_KEY = (
    "Lines follow the recordings as they are moved, and any bands are 95% intervals. Crosses are "
    "the control: moved that far and back, they show what the moving itself costs."
)


def with_shifts(audit: Audit, corpus: Corpus, system: System, progress: Progress = iter) -> Audit:
    """Run the system on every transposed copy of the audit's scored clips."""
    if system.listen is None:
        raise InputError(
            "The transposition test needs a model that Fairtone can run. For another system, "
            "write the copies with 'fairtone corpus transpose', and audit its notes for those."
        )
    metric = audit.lead_metric
    scored = set(audit.clips["audio"][audit.clips[metric].notna()])
    rows = [
        {"audio": clip.name, **row}
        for clip in progress([clip for clip in corpus.clips if clip.name in scored])
        for row in shift_scores(
            shifted_copies(load_audio(clip.audio)),
            Reference.of(clip),
            system.listener_of(clip) if system.listener_of else system.listen,
            metric,
        )
    ]
    return replace(audit, shifts=pd.DataFrame(rows).astype({"score": float}))


def recording_curve(
    name: str, audio: Audio, listen: Listener, reference: Notes | None = None
) -> pd.DataFrame:
    """Return one recording's COnP at each shift. With no reference, the unshifted notes serve."""
    notes = listen(audio).notes if reference is None else reference
    if not len(notes):
        raise InputError(f"{name} has no notes to follow through a transposition.")
    curve = pd.DataFrame(
        shift_scores(shifted_copies(audio), Reference(notes, None), listen, "COnP")
    )
    return curve.assign(group=name, low=float("nan"), high=float("nan"))


def shift_curves(audit: Audit, by: Sequence[str]) -> pd.DataFrame | None:
    """Return each group's score at each shift, with its interval over speakers."""
    if audit.shifts is None:
        return None
    rows = []
    table = audit.with_groups(audit.shifts, by, keep_copies=True).dropna(subset="score")
    table = table[table["group"] != UNKNOWN]
    for (round_trip, semitones), copies in table.groupby(["round_trip", "semitones"]):
        for group, found in gaps(copies, "group", "score").metrics["score"].groups.items():
            rows.append((group, int(semitones), round_trip, found.score, found.low, found.high))
    columns = ["group", "semitones", "round_trip", "score", "low", "high"]
    curves = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:], float))
    return curves if len(curves) else None


def shift_finding(curves: pd.DataFrame, metric: str) -> str:
    """Say what the furthest shifts do to the mean of the groups, beside their control."""
    means = 100 * curves.groupby(["round_trip", "semitones"])["score"].mean()
    shifts = curves["semitones"]
    if ("no", 0) not in means or not (ends := sorted({shifts.min(), shifts.max()} - {0})):
        return f"{metric} needs both unshifted and shifted clips to show a change."
    changes = means - means["no", 0]
    parts = [
        f"{changes['no', end]:+z.1f} points at {end:+d} semitones"
        + (f" ({changes['yes', end]:+z.1f} there and back)" if ("yes", end) in changes else "")
        for end in ends
        if ("no", end) in changes
    ]
    over = " on average over the groups" * (curves["group"].nunique() > 1)
    return f"{metric} changes by {' and by '.join(parts)}{over}."


def meeting_finding(curves: pd.DataFrame, worst: str, best: str, apart_semitones: float) -> str:
    """Say what is left of the gap once the worst group is moved to the best group's pitch."""
    scores = 100 * curves[curves["round_trip"] == "no"].set_index(["group", "semitones"])["score"]
    if (worst, 0) not in scores or (best, 0) not in scores:
        return ""
    shift = min(scores[worst].index, key=lambda semitones: abs(semitones - apart_semitones))
    if not shift:
        return ""
    before, after = (scores[best, 0] - scores[worst, at] for at in (0, shift))
    return (
        f"Moving {worst} by {shift:+d} semitones, towards the mean pitch of {best} "
        f"({apart_semitones:+.0f}), takes the gap from {before:z.1f} to {after:z.1f} points. "
        "Such a change means little unless it is well beyond the control's."
    )


def shift_scores(
    copies: Iterable[Copy], reference: Reference, listen: Listener, metric: str
) -> Iterator[dict]:
    """Yield a row for each transposed copy of a recording."""
    for copy in copies:
        score = reference.transposed(copy.pitch_change).score(listen(copy.audio))[metric]
        yield copy.cells | {"semitones": copy.semitones, "score": score}
