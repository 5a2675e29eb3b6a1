"""What a reader should know before quoting a trade-off's findings."""

from collections.abc import Iterator

from fairtone.report.tradeoffs.findings import unit
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.selection import Selection
from fairtone.studies.tradeoffs.tradeoff import Tradeoff
from fairtone.wording import counted, listed


def caveats(analysis: Analysis, selection: Selection | None) -> list[str]:
    of_selection = _selection_caveats(analysis, selection) if selection else ()
    reported = analysis.reported
    return [*analysis.sweep.remarks, *_data(reported), *of_selection, *_intervals(reported)]


def _data(tradeoff: Tradeoff) -> Iterator[str]:
    evaluation = tradeoff.evaluation
    if evaluation.split == "valid":
        yield (
            "These runs scored no test split with two groups, so every figure is from valid "
            "data, which flatters the chosen point."
        )
    if evaluation.is_model_labelled:
        yield (
            f"The notes of {evaluation.corpus} are model-labelled, so {evaluation.metric} "
            "measures agreement with that model."
        )


def _intervals(tradeoff: Tradeoff) -> Iterator[str]:
    seeds = [runs.keys() for runs in tradeoff.runs.values()]
    if not tradeoff.clips.speaker:
        yield "No speakers are named, so clips are taken as independent."
    if single := sum(len(own) == 1 for own in seeds):
        yield (
            f"There is only one seed at {single} of {counted(len(seeds), 'point')}. Their "
            "intervals leave out the variation from one training run to the next."
        )
    if left_out := tradeoff.left_out_seeds:
        yield (
            "Every point averages the same seeds, so the runs with "
            f"{'seeds' if len(left_out) > 1 else 'seed'} {listed(list(map(str, left_out)))} are "
            "left out until every point has them."
        )
    if any(own != seeds[0] for own in seeds):
        yield "No seed is shared by all points, so their distances also hold the luck of a seed."
    if len(seeds) > 2:
        yield (
            f"Intervals are not corrected for the {len(seeds) - 1} comparisons: about one "
            "in twenty leaves out zero by chance. Do not pick a point by its test scores."
        )


def _selection_caveats(analysis: Analysis, selection: Selection) -> Iterator[str]:
    valid, lift = selection.valid, selection.lift
    if valid.evaluation.is_model_labelled:
        yield "The choice rests on model-labelled notes, and shares that model's errors."
    if selection.win_shares and min(valid.speaker_counts.values()) == 2:
        yield (
            f"A group has only two valid {unit(valid)}s, so there are few ways to resample "
            "them, and the share of wins is coarse."
        )
    if valid.genders and lift == valid.genders[1]:
        yield f"The paper's rule raises F, to lift men. It is mirrored here for {lift}."
    if lift == valid.worst_group != analysis.reported.worst_group:
        yield (
            f"The unmitigated model serves {lift} worse on the valid data and "
            f"{analysis.reported.worst_group} on the test data, so the choice may not carry over."
        )
    if analysis.shared_speakers:
        yield (
            f"The valid and test data share {counted(analysis.shared_speakers, 'speaker')}, "
            "which flatters the chosen point."
        )
