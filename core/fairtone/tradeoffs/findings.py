"""A trade-off in plain words, for the terminal, the app and the report."""

from fairtone.fairness.wording import counted
from fairtone.tradeoffs.analysis import Analysis
from fairtone.tradeoffs.choosing import Choice
from fairtone.tradeoffs.contrasts import Estimate
from fairtone.tradeoffs.effects import LEVELS_DOWN, LIFTS, effect
from fairtone.tradeoffs.plane import Placed, Plane

NO_CHOICE = (
    "No model is chosen: these runs have no valid split with two groups, and test data must not "
    "choose. Make one with 'fairtone corpus split' or on the Corpora page, and train again."
)


def points(value: float, sign: str = "+") -> str:
    return f"{100 * value:{sign}z.1f}"


def interval(estimate: Estimate, sign: str = "+") -> str | None:
    if estimate.low is None or estimate.high is None:
        return None
    return f"{points(estimate.low, sign)} to {points(estimate.high, sign)}"


def with_interval(estimate: Estimate, sign: str = "+") -> str:
    ends = interval(estimate, sign)
    return points(estimate.value, sign) + (f" ({ends})" if ends else "")


def fairness_meaning(plane: Plane) -> str:
    if plane.signs is None:
        return "worst group minus best"
    return f"{plane.groups[plane.signs.argmax()]} minus {plane.groups[plane.signs.argmin()]}"


def sample(plane: Plane) -> str:
    return counted(sum(plane.speaker_counts.values()), _unit(plane))


def summary(analysis: Analysis, choice: Choice | None) -> list[str]:
    """Return the findings as paragraphs: the start, the choice, what it does, and the probe."""
    plane = analysis.plane
    paragraphs = [
        f"{start_finding(plane)} {tally_finding(plane)}",
        choice_finding(analysis, choice),
    ]
    chosen = choice and plane.placed.get(choice.point.name)
    if chosen and chosen is not plane.baseline:
        paragraphs.append(f"{change_finding(plane, chosen)} {groups_finding(plane, chosen)}")
    return [*paragraphs, probe_finding(analysis)]


def start_finding(plane: Plane) -> str:
    """Say where the unmitigated model stands, and whether there is a gap to close."""
    start, basis = plane.baseline, plane.basis
    text = (
        f"Unmitigated, {start.point.name} scores {start.utility.value:.1%} {basis.metric} on "
        f"{basis.place} {basis.split}. Its fairness F, {fairness_meaning(plane)}, is "
        f"{with_interval(start.fairness)} points"
    )
    if start.fairness.excludes_zero:
        return f"{text}: {plane.worst_group} is served worst."
    return f"{text}: no gap that {sample(plane)} can show."


def tally_finding(plane: Plane) -> str:
    """Count the points that narrow the gap, and those that clearly lift the worst group."""
    if len(others := [p for p in plane.placed.values() if p is not plane.baseline]) < 2:
        return ""
    kinds = [effect(placed).kind for placed in others]
    down, worst = kinds.count(LEVELS_DOWN), plane.worst_group
    if not (narrower := down + kinds.count(LIFTS)):
        return f"None of the {len(others)} other settings narrows the gap."
    # The narrowest may cost so much that a close-up leaves it out.
    narrowest = min(
        (
            placed
            for placed, kind in zip(others, kinds, strict=True)
            if kind in (LEVELS_DOWN, LIFTS)
        ),
        key=lambda placed: abs(placed.fairness.value),
    )
    gains = [Estimate.of_change(placed.groups[worst]) for placed in others]
    lifted = sum(gain.value > 0 and gain.excludes_zero for gain in gains)
    return (
        f"The gap is narrower at {narrower} of the {len(others)} other settings"
        + f", at {down} of them by levelling down" * bool(down)
        + f". It is narrowest with {narrowest.point.name}, where overall {plane.basis.metric} "
        + f"changes by {points(narrowest.utility_change.value)} points"
        + f". The worst group, {worst}, clearly gains at {lifted or 'none'}."
    )


def choice_finding(analysis: Analysis, choice: Choice | None) -> str:
    """Say which point the rule picks, on what, and how sure that is."""
    if choice is None or analysis.chooser is None:
        return NO_CHOICE
    valid = analysis.chooser.plane
    if len(valid.points) == 1:
        return f"There is nothing to choose from: {choice.point.name} is the only point so far."
    verb = "keeps" if choice.point == valid.points[0] else "picks"
    text = (
        f"With δ = {choice.tolerance_points:g} points the rule {verb} {choice.point.name}, by "
        f"{valid.basis.metric} on the {valid.basis.labels} of {valid.basis.place} valid "
        f"({sample(valid)})."
    )
    return f"{text} {_certainty(valid, choice)}"


def change_finding(plane: Plane, placed: Placed) -> str:
    """Say what a point does to F and U, and to whom."""
    if placed is plane.baseline:
        return f"{placed.point.name} is the unmitigated point, from which changes are measured."
    change = placed.fairness_change
    verdict = f"{sample(plane).capitalize()} cannot tell that change in F from chance."
    if change.low is None:
        verdict = "That change has no interval, since nothing varies or a group has one speaker."
    elif change.excludes_zero:
        verdict = "Chance is unlikely to explain that change in F."
    return (
        f"On {plane.basis.place} {plane.basis.split}, {placed.point.name} changes F by "
        f"{with_interval(change)} and U by {with_interval(placed.utility_change)} points. "
        + verdict
    )


def groups_finding(plane: Plane, placed: Placed) -> str:
    """Say how the worst and the best group move, and name levelling down."""
    if placed is plane.baseline:
        return ""
    found = effect(placed)
    worst, best = (Estimate.of_change(placed.groups[name]) for name in (found.worst, found.best))
    text = (
        f"The worst group, {found.worst}, changes by {with_interval(worst)} points, and the best, "
        f"{found.best}, by {with_interval(best)}."
    )
    if found.kind != LEVELS_DOWN:
        return text
    doubt = "" if best.excludes_zero else ", though that loss may be chance"
    return f"Levelling down: the gap narrows mostly because {found.best} loses{doubt}. {text}"


def probe_finding(analysis: Analysis) -> str:
    readings, attribute = analysis.readings, " and ".join(analysis.by)
    if not readings:
        return f"These runs did not probe their features for {attribute}."
    name, lowest = min(readings.items(), key=lambda entry: entry[1].score)
    text = f"A fresh probe reads {attribute} of {counted(lowest.speakers, 'unseen speaker')}"
    if (start := analysis.plane.points[0].name) in readings and start != name:
        text += f" at {readings[start].score:.0%} from {start}, and at its lowest"
    text += f" at {lowest.score:.0%} from {name} ({lowest.metric}; chance is {lowest.chance:.0%})."
    if lowest.from_pitch is not None:
        text += f" Pitch alone, which a transcriber has to keep, gives {lowest.from_pitch:.0%}."
    return text


def caveats(analysis: Analysis, choice: Choice | None) -> list[str]:
    """List what a reader should know before quoting the findings."""
    plane, notes = analysis.plane, list(analysis.sweep.remarks)
    if plane.basis.split == "valid":
        notes.append(
            "These runs scored no test split with two groups, so every figure is from valid "
            "data, which flatters the chosen point."
        )
    if plane.basis.is_model_labelled:
        notes.append(
            f"The notes of {plane.basis.place} are model-labelled, so {plane.basis.metric} "
            "measures agreement with that model."
        )
    if choice and analysis.chooser:
        notes += _choice_caveats(analysis, analysis.chooser.plane, choice)
    if not plane.clips.speaker:
        notes.append("No speakers are named, so clips are taken as independent.")
    if single := sum(len(seeds) == 1 for seeds in plane.seeds):
        notes.append(
            f"There is one seed at {single} of {counted(len(plane.points), 'point')}, where "
            "intervals leave out the luck of training."
        )
    if unlike := sum(seeds != plane.seeds[0] for seeds in plane.seeds):
        notes.append(
            f"The seeds differ from the unmitigated point's at {counted(unlike, 'point')}. Runs "
            "with one seed share some of their luck, so such points can move together by chance."
        )
    if len(plane.points) > 2:
        notes.append(
            f"Intervals are not corrected for the {len(plane.points) - 1} comparisons: about one "
            "in twenty leaves out zero by chance. Quote the chosen point, not the best-looking."
        )
    return notes


def _choice_caveats(analysis: Analysis, valid: Plane, choice: Choice) -> list[str]:
    notes = []
    if valid.basis.is_model_labelled:
        notes.append("The choice rests on model-labelled notes, and shares that model's errors.")
    if choice.win_shares and min(valid.speaker_counts.values()) == 2:
        notes.append(
            f"A group has only two valid {_unit(valid)}s, so there are few ways to resample "
            "them, and the share of wins is coarse."
        )
    if choice.lift and valid.signs is not None:
        if valid.signs[valid.groups.index(choice.lift)] < 0:
            notes.append(
                f"The paper's rule raises F, to lift men. It is mirrored here for {choice.lift}."
            )
        if choice.lift == valid.worst_group != analysis.plane.worst_group:
            notes.append(
                f"The unmitigated model serves {valid.worst_group} worse on the valid data and "
                f"{analysis.plane.worst_group} on the test data, so the choice may not carry over."
            )
    if analysis.shared_speakers:
        notes.append(
            f"The valid and test data share {counted(analysis.shared_speakers, 'speaker')}, "
            "which flatters the chosen point."
        )
    return notes


def _certainty(valid: Plane, choice: Choice) -> str:
    unit = _unit(valid)
    if choice.win_share is None:
        return f"These data cannot choose: a group has one {unit}, who cannot be resampled."
    wins = f"wins {choice.win_share:.0%} of resamples of the {unit}s"
    if choice.is_clear:
        return f"It {wins}."
    rival, share = next(item for item in choice.win_shares.items() if item[0] != choice.point.name)
    return f"These data cannot choose: it {wins}, and {rival} wins {share:.0%}."


def _unit(plane: Plane) -> str:
    return "speaker" if plane.clips.speaker else "clip"
