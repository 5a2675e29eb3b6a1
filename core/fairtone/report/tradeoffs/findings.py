"""A trade-off in plain words, for the terminal, the app and the report."""

from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.choosing import Choice
from fairtone.studies.tradeoffs.contrasts import Estimate
from fairtone.studies.tradeoffs.effects import LEVELS_DOWN, LIFTS, effect
from fairtone.studies.tradeoffs.plane import Placed, Plane
from fairtone.wording import counted

NO_CHOICE = (
    "No model is chosen: these runs have no valid split with two groups, and test data must not "
    "choose. For a sweep of your own, make one first, with 'fairtone corpus split' or on the "
    "Corpora page."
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
    return counted(sum(plane.speaker_counts.values()), plane.unit)


def summary(analysis: Analysis, choice: Choice | None) -> list[str]:
    """Return the findings as paragraphs, from the headline to the probe."""
    plane = analysis.plane
    paragraphs = [
        headline(plane),
        f"{start_finding(plane)} {tally_finding(plane)}",
        choice_finding(analysis, choice),
    ]
    chosen = choice and plane.placed.get(choice.point.name)
    if chosen and chosen is not plane.baseline:
        paragraphs.append(f"{change_finding(plane, chosen)} {groups_finding(plane, chosen)}")
    return [*paragraphs, probe_finding(analysis)]


def headline(plane: Plane) -> str:
    """Say whom the unmitigated model serves worst, and whether any other serves them better."""
    start, worst = plane.baseline, plane.worst_group
    best = max(start.groups, key=lambda name: start.groups[name].before)
    gap = points(abs(start.fairness.value), "")
    text = f"Without mitigation, scores are {gap} points lower for {worst} than for {best}"
    if not float(gap):
        return f"Without mitigation, all groups score alike in {plane.basis.metric}."
    if not start.fairness.excludes_zero:
        text += f" ({sample(plane)} cannot tell that from chance)"
    if not (gains := [Estimate.of_change(p.groups[worst]) for p in plane.placed.values()][1:]):
        return f"{text}."
    tried = counted(len(gains), "other setting")
    if clear := [gain.value for gain in gains if gain.value > 0 and gain.excludes_zero]:
        most = points(max(clear), "")
        return f"{text}, and they clearly rise with {len(clear)} of {tried}, by up to {most}."
    return f"{text}, and no other setting clearly raises them."


def start_finding(plane: Plane) -> str:
    start, basis = plane.baseline, plane.basis
    return (
        f"{start.point.name} is the unmitigated point. On {basis.place} {basis.split} its utility "
        f"U, the mean {basis.metric}, is {start.utility.value:.1%}, and its fairness F, "
        f"{fairness_meaning(plane)}, is {with_interval(start.fairness)} points."
    )


def tally_finding(plane: Plane) -> str:
    """Count the points that narrow the gap, and name the one that narrows it most."""
    if len(others := [p for p in plane.placed.values() if p is not plane.baseline]) < 2:
        return ""
    kinds = [effect(placed).kind for placed in others]
    down = kinds.count(LEVELS_DOWN)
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
    return (
        f"The gap is narrower at {narrower} of the {len(others)} other settings"
        + f", at {'all' if down == narrower > 1 else down} of them by levelling down" * bool(down)
        + f". It is narrowest with {narrowest.point.name}, where overall {plane.basis.metric} "
        + f"changes by {points(narrowest.utility_change.value)} points."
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
        f"With a tolerance of {choice.tolerance_points:g} points the rule {verb} "
        f"{choice.point.name}, by {valid.basis.metric} on the {valid.basis.labels} of "
        f"{valid.basis.place} valid ({sample(valid)})."
    )
    return f"{text} {_certainty(valid, choice)}"


def change_finding(plane: Plane, placed: Placed) -> str:
    """Say what a point does to F and U, and to whom."""
    if placed is plane.baseline:
        return start_finding(plane)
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


def _certainty(valid: Plane, choice: Choice) -> str:
    unit = valid.unit
    if choice.win_share is None:
        return f"These data cannot choose: a group has one {unit}, who cannot be resampled."
    wins = f"wins {choice.win_share:.0%} of resamples of the {unit}s"
    if choice.is_clear:
        return f"It {wins}."
    rival, share = next(item for item in choice.win_shares.items() if item[0] != choice.point.name)
    return f"These data cannot choose: it {wins}, and {rival} wins {share:.0%}."
