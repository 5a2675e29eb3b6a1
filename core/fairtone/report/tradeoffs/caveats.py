"""What a reader should know before quoting a trade-off's findings."""

from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.choosing import Choice
from fairtone.studies.tradeoffs.plane import Plane
from fairtone.wording import counted


def caveats(analysis: Analysis, choice: Choice | None) -> list[str]:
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
            "with one seed share some luck, so judge those points by their changes, which are "
            "from the unmitigated runs with the same seeds wherever those exist."
        )
    if len(plane.points) > 2:
        notes.append(
            f"Intervals are not corrected for the {len(plane.points) - 1} comparisons: about one "
            "in twenty leaves out zero by chance. Do not pick a point by its test scores."
        )
    return notes


def _choice_caveats(analysis: Analysis, valid: Plane, choice: Choice) -> list[str]:
    notes = []
    if valid.basis.is_model_labelled:
        notes.append("The choice rests on model-labelled notes, and shares that model's errors.")
    if choice.win_shares and min(valid.speaker_counts.values()) == 2:
        notes.append(
            f"A group has only two valid {valid.unit}s, so there are few ways to resample "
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
