"""A trade-off in plain words, for the terminal, the app and the report."""

import re

from fairtone.io.runs import REPAIR
from fairtone.mitigation.catalogue import METHODS, UNMITIGATED
from fairtone.report.numbers import percent, points
from fairtone.stats.systems import LEVELS_DOWN, Comparison
from fairtone.studies.tradeoffs.selection import Selection
from fairtone.studies.tradeoffs.sweep import Evaluation
from fairtone.studies.tradeoffs.tradeoff import Analysis, Tradeoff
from fairtone.wording import counted


def evaluation_title(evaluation: Evaluation) -> str:
    labels = "model-labelled " if evaluation.is_model_labelled else ""
    labels += "synthetic " if evaluation.is_synthetic else ""
    return f"{evaluation.metric} on the {labels}{evaluation.split} split of {evaluation.corpus}"


def fairness_meaning(tradeoff: Tradeoff) -> str:
    return " minus ".join(tradeoff.genders or ("worst group", "best"))


def headline(tradeoff: Tradeoff, selection: Selection | None = None) -> str:
    """Say what the chosen method, or else any, does for the group that is served worst.

    It opens a page, so it names no metric and no method, most of which are abbreviations.
    """
    gaps, worst, sound = tradeoff.first, tradeoff.worst_group, tradeoff.sound_points
    if len(tradeoff.at_chance) == len(tradeoff.points):
        return "None of these models has learned its task, so their gaps say nothing of fairness."
    if tradeoff.baseline in tradeoff.at_chance:
        return "The baseline has not learned its task, so its gap says nothing of fairness."
    if not float(gap := percent(gaps.gap or 0)):
        return "With the baseline, all groups score alike."
    changes = {one.second: one.worst for one in tradeoff.compared.changes}
    gains = {
        name: change
        for name, change in changes.items()
        if name in sound and change.value > 0 and change.is_significant
    }
    if selection and (gain := gains.get(selection.point)):
        return (
            f"The method that the validation data favour raises the score of the group “{worst}” "
            f"from {gain.before:.1%} to {gain.after:.1%}."
        )
    doubt = "" if gaps.is_established else ", which could be chance"
    text = f"Scores are {gap} points lower for {worst} than for {gaps.best_group}{doubt}"
    if gains:
        settings = counted(len(changes), "other setting")
        return f"{text}, and {len(gains)} of {settings} clearly raised them."
    is_tested = any(change.p_value is not None for change in changes.values())
    return f"{text}, and no other setting clearly raised them." if is_tested else f"{text}."


def short_name(tradeoff: Tradeoff, name: str) -> str:
    """Leave out what a point shares with the unmitigated one, such as its front-end."""
    shared = re.findall(r" \((.*)\)", tradeoff.baseline)
    for words in shared if not name.startswith(METHODS[UNMITIGATED].title) else ():
        name = name.replace(f" ({words})", "").replace(f"({words}, ", "(")
    return name


def choice_findings(analysis: Analysis, selection: Selection | None) -> list[str]:
    """Say which model to keep and what speaks against it, or why none is chosen."""
    if selection is None:
        return [f"No model is chosen: {_why_no_choice(analysis.valid)}"]
    sentences, reported = [_selection_finding(selection)], analysis.reported
    for tradeoff in reported, selection.valid:
        change = tradeoff.change(selection.point)
        if change and change.effect == LEVELS_DOWN:
            sentences.append(
                f"It levels down on the {tradeoff.evaluation.split} split: {change.best_group} "
                f"changes by {points(change.best.value)} points, and {change.worst_group} by "
                f"{points(change.worst.value)}."
            )
            break
    for name, point in reported.points.items():
        if point.method == REPAIR and name not in selection.valid.points:
            sentences += _better_repair(reported, name, selection.point)
    return sentences


def _better_repair(tradeoff: Tradeoff, repair: str, chosen: str) -> list[str]:
    if chosen not in tradeoff.points:
        return []
    pair, worst = [tradeoff.gaps[repair], tradeoff.gaps[chosen]], tradeoff.worst_group
    scores = {
        f"for {worst}": [gaps.group_estimates[worst].value for gaps in pair],
        "overall": [gaps.overall_estimate.value for gaps in pair],
    }
    return [
        f"The repair scores higher {whom} ({repaired:.1%} against {kept:.1%}). It is not the "
        "choice because it was scored on test speakers alone, and test scores must not choose."
        for whom, (repaired, kept) in scores.items()
        if repaired > kept
    ][:1]


def _why_no_choice(valid: Tradeoff | None) -> str:
    if valid is None:
        return (
            "these runs have no valid split with two groups, and a model must not be chosen on "
            "test data. For a sweep of your own, make a valid split first, on the Corpora page."
        )
    if not valid.has_unmitigated:
        return "the rule needs an unmitigated run, to tell what each method costs."
    return "every point within the tolerance has a run that collapsed, or has not learned."


def _selection_finding(selection: Selection) -> str:
    """Say which point the rule picks, on what data, and how sure that is."""
    valid, name = selection.valid, selection.point
    if len(valid.points) == 1:
        return f"There is nothing to choose from: {name} is the only point so far."
    loss = f"under {selection.tolerance_points:g}" if selection.tolerance_points else "no"
    rule = f"the fairest model that loses {loss} points of {evaluation_title(valid.evaluation)}"
    if selection.is_clear:
        return f"Keep {name}. It is {rule}, and {_certainty(selection)}."
    return f"No model is a clear pick. The rule picks {name}, {rule}, but {_certainty(selection)}."


def point_finding(tradeoff: Tradeoff, point: str) -> str:
    """Give the baseline's U and F, or what another point does to them."""
    split = f"the {tradeoff.evaluation.split} split of {tradeoff.evaluation.corpus}"
    change = tradeoff.fairness_change(point)
    if point == tradeoff.baseline:
        return (
            f"{point} is the baseline. On {split}, its utility U, the mean "
            f"{tradeoff.metric}, is {tradeoff.utility(point).value:.1%}, and its "
            f"fairness F, {fairness_meaning(tradeoff)}, is "
            f"{points(tradeoff.fairness(point))} points."
        )
    verdict = f"With {_sample(tradeoff)}, this change in F could be chance."
    if not tradeoff.table.grouping.can_be_tested:
        verdict = "No speakers are named, so F has no interval."
    elif change.low is None:
        verdict = "There are too few speakers, or they vary too little, to give F an interval."
    elif change.is_significant:
        verdict = "Chance is unlikely to explain this change in F."
    return (
        f"On {split}, {point} changes the fairness F by {points(change)} and the utility U by "
        f"{points(tradeoff.utility_change(point))} points. {verdict}"
    )


def groups_finding(change: Comparison) -> str:
    """Say how the worst and the best group change, and name levelling down."""
    text = (
        f"The worst group, {change.worst_group}, changes by {points(change.worst)} points, and "
        f"the best, {change.best_group}, by {points(change.best)}."
    )
    if change.effect != LEVELS_DOWN:
        return text
    doubt = "" if change.best.is_significant else ", though that loss could be chance"
    cause = f"the gap narrows mostly because the score for {change.best_group} falls"
    return f"Levelling down: {cause}{doubt}. {text}"


def changes_key(tradeoff: Tradeoff) -> str:
    if not tradeoff.table.grouping.can_be_tested:
        return "No speakers are named, so there are no intervals, and any change could be chance."
    return "Bars are 95% intervals, and a hollow dot could be chance."


def probe_finding(tradeoff: Tradeoff) -> str:
    if not (probe := next(iter(tradeoff.probes.values()), None)):
        return ""
    text = (
        f"The probe guesses the {tradeoff.by} of {counted(probe['speakers'], 'unseen speaker')} "
        f"from a model's features. Its score is {probe['metric']}, and chance is "
        f"{probe['chance']:.0%}."
    )
    if (from_pitch := probe.get("from_pitch")) is not None:
        text += f" Pitch alone, which a transcriber has to keep, gives {from_pitch:.0%}."
    return text


def _certainty(selection: Selection) -> str:
    if not selection.valid.table.grouping.can_be_tested:
        return "no speakers are named, so nothing can be resampled"
    if selection.win_share is None:
        return f"a group has one {selection.valid.unit}, so nothing can be resampled"
    wins = f"it wins in {selection.win_share:.0%} of resamples of the {_sample(selection.valid)}"
    if selection.is_clear:
        return wins
    rival = next(name for name in selection.win_shares if name != selection.point)
    return f"{wins}, and {rival} wins in {selection.win_shares[rival]:.0%}"


def _sample(tradeoff: Tradeoff) -> str:
    return counted(sum(tradeoff.group_sizes.values()), tradeoff.unit)
