"""What a reader should know before quoting an audit."""

from fairtone.auditing.result import Result
from fairtone.auditing.score_columns import sounds_like_errors
from fairtone.corpus.groups import case_variants, missing_look_alikes, synonymous_groups
from fairtone.corpus.manifest import MODEL_LABELLED, NOTES_BY, SHIFT_COLUMNS
from fairtone.report.audit.errors import offset_warning
from fairtone.report.audit.findings import unit_of
from fairtone.report.audit.method import note_matching
from fairtone.report.audit.tables import FOUR_FIFTHS, format_ratio
from fairtone.report.numbers import format_amount
from fairtone.stats.gaps import MetricGaps
from fairtone.tasks.base import CLASSES, StringTask
from fairtone.tasks.classes import beats_chance, majority_share
from fairtone.tasks.notes import NotesTask
from fairtone.wording import counted, listed, plural, some_of


def remarks(result: Result) -> list[str]:
    """List the warnings about the data, which come before any finding."""
    own = [
        *map(offset_warning, result.offsets),
        *result.remarks,
        *_origin_remarks(result),
        *_value_warnings(result),
    ]
    for other in result.others:
        assert other.origin
        own += [f"{other.origin.system_name}: {t}" for t in _origin_remarks(other) if t not in own]
    return own


def caveats(result: Result, metric: str) -> list[str]:
    found = result.metrics[metric]
    if found.overall is None:
        return []
    notes = [_support_note(result, found), _ratio_note(found), *table_notes(result, found, metric)]
    return [note for note in notes if note]


def table_notes(result: Result, found: MetricGaps, metric: str) -> list[str]:
    """List the caveats that come from what the table holds and lacks."""
    notes = [*found.notes, *_speaker_notes(result, found)]
    if not found.lower_is_better and sounds_like_errors(metric):
        notes.insert(
            0,
            f"Higher scores are taken as better. If {metric} measures errors, the group with the "
            "highest score is the one served worst: say that lower is better (--lower-is-better).",
        )
    if found.unknown and found.unknown.clips:
        notes.append(
            f"{' or '.join(result.by)} is unknown for {counted(found.unknown.clips, 'clip')}. "
            "Such clips count in the overall score, but not in the gap."
        )
    if found.unscored_clips:
        notes.append(
            f"{metric} is not available for {counted(found.unscored_clips, 'clip')}. "
            "Such clips are left out, not counted as zero."
        )
    return notes


def _origin_remarks(result: Result) -> list[str]:
    if not (origin := result.origin) or not result.task:
        return []
    notes, clips = list(origin.remarks), result.clips
    total = len(clips)
    if isinstance(result.task, NotesTask) and result.task != NotesTask():
        notes.append(f"{note_matching(result.task)} These are not the usual settings.")
    if origin.unreadable:
        notes.append(f"Left out as unreadable: {counted(len(origin.unreadable), 'clip')}.")
        notes += [f"{name}: {cause}" for name, cause in origin.unreadable.items()]
    if origin.unanswered_clips and (digests := clips.get("reference_digest")) is not None:
        names = clips["audio"][(digests != "") & ~clips["audio"].isin(result.estimates)].tolist()
        notes.append(
            f"No estimate was found for {origin.unanswered_clips} of {total} clips, so they have "
            f"no score: {some_of(names)}."
        )
    if origin.unlabelled_clips and isinstance(result.task, StringTask):
        notes.append(
            f"{origin.unlabelled_clips} of {total + origin.unlabelled_clips} clips have no "
            f"'{result.task.label_columns[0]}', and are left out."
        )
    if origin.trained_on_clips:
        notes.append(
            f"The model was trained on {origin.trained_on_clips} of these {total} clips, "
            "which flatters its scores."
        )
    elif origin.train_split_clips:
        notes.append(
            f"The train split holds {counted(origin.train_split_clips, 'clip')} of this audit. "
            "If the model learned from them, its scores are flattered."
        )
    if result.lead_metric.startswith("COn") and NOTES_BY in clips:
        count = clips[NOTES_BY].str.lower().str.startswith(MODEL_LABELLED).sum()
        notes += [f"The notes of {count} of {total} clips are model-labelled."] if count else []
    if result.task.name == CLASSES and total and not beats_chance(clips):
        notes.append(
            "The model is not clearly better than always answering the commonest class "
            f"({majority_share(clips):.1%}). A model that fails everyone has small gaps, and is "
            "not fair for that."
        )
    if set(SHIFT_COLUMNS) <= set(clips):
        notes.append(
            "This corpus is transposed. Its shifted copies count only in the transposition test."
        )
    return list(dict.fromkeys(notes))


def _value_warnings(result: Result) -> list[str]:
    values = [part for name in result.grouping.groups.names for part in name.split(", ")]
    notes = [
        f"'{value}' is counted as a group. If it means that the value is not known, "
        f"say so with --missing {value if value.isalnum() else repr(value)}."
        for value in missing_look_alikes(values)
    ]
    notes += [
        f"{' and '.join(map(repr, names))} are counted as separate groups. "
        "If they are one, spell it one way."
        for names in synonymous_groups(values)
    ]
    speakers, unit = result.grouping.speakers.names, unit_of(result)
    notes += [
        f"All clips whose {unit} is '{value}' are counted as one {unit}'s. If it means that the "
        f"{unit} is not known, say so with --missing."
        for value in missing_look_alikes(speakers)
    ]
    # A manifest's reader has already said this of an audit's speakers.
    if result.origin is None and (alike := case_variants(speakers)):
        notes.append(
            f"These {plural(unit)} differ only in letter case, and are counted apart: "
            f"{some_of(alike)}. If they are the same, spell each one way."
        )
    return notes


def _support_note(result: Result, found: MetricGaps) -> str | None:
    test, worst, best = found.evidence, found.worst_group, found.best_group
    if not (test and test.detectable_gap and worst and best and found.gap is not None):
        return None
    unit = unit_of(result)
    note = (
        f"With {counted(found.groups[worst].size, unit)} in {worst} and "
        f"{found.groups[best].size:,} in {best}, the smallest gap that could be established is "
        f"{format_amount(found, test.detectable_gap)}."
    )
    if found.gap < test.detectable_gap and test.speakers_needed:
        needed = counted(int(float(f"{test.speakers_needed:.2g}")), unit)
        note += f" To show one of {format_amount(found, found.gap)} takes about {needed} a group."
    return note


def _ratio_note(found: MetricGaps) -> str | None:
    if found.ratio is None:
        return None
    ratio = format_ratio(found.ratio)
    side = "below" if float(ratio) < FOUR_FIFTHS else "not below"
    lowest, highest = ("best", "worst") if found.lower_is_better else ("worst", "best")
    return (
        f"The {lowest} group's score is {ratio} times the {highest}'s, {side} the "
        "four-fifths line (0.80). That line is a reference, not a legal verdict."
    )


def _speaker_notes(result: Result, found: MetricGaps) -> list[str]:
    notes, unit = [], unit_of(result)
    if result.speaker is None:
        notes.append(
            "No speakers are given, so clips were taken as independent. If clips share a speaker, "
            "the intervals are too narrow and p is too small: name the speaker column."
        )
    elif result.clips_without_speaker:
        notes.append(
            f"No {unit} is given for {counted(result.clips_without_speaker, 'clip')}. Such clips "
            f"were taken as independent, each as one more {unit}."
        )
    if shared := result.speakers_in_several_groups:
        notes.append(
            f"More than one group holds clips of {counted(shared, unit)}. "
            f"The test takes one name as one {unit}, and pairs those clips."
        )
    if found.small_groups:
        notes.append(
            f"Groups with fewer than {counted(result.options.min_speakers, unit)} are listed, but "
            f"stay out of the gap: {listed(found.small_groups)}."
        )
    lone = [n for n, g in found.groups.items() if g.size == 1 and n not in found.small_groups]
    if lone:
        notes.append(
            f"A group of one {unit} has no interval and is not tested: {listed(lone)}. "
            "To keep such groups out of the gap, use --min-speakers."
        )
    return notes
