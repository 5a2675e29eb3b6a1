"""What a reader should know before quoting a result. Every output shows the same caveats."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from fairtone.auditing.breakdowns import OCTAVE, TIME, TUNING, Offset
from fairtone.auditing.gates import at_chance
from fairtone.auditing.origin import Origin
from fairtone.corpus.groups import case_variants, missing_look_alikes
from fairtone.corpus.manifest import are_model_labelled
from fairtone.errors import SYNTHETIC, Caveat, warn
from fairtone.stats.metric import Scale
from fairtone.stats.table import SideBySide
from fairtone.wording import NAMELY, counted, listed, plural, some_of

if TYPE_CHECKING:
    from fairtone.auditing.result import Result

# Caveats stand on pages too, so only a warning or the shell adds these, by the caveat's code.
TIPS = {
    "no_speakers": "To name the speakers, give --speaker COL, or --speaker clip.",
    "looks_missing": "To declare a value as missing, give --missing VALUE.",
    "lone_groups": "To keep small groups out of the gap, give --min-speakers N.",
    "normalised_text": "To score texts as they are, give --raw-text.",
}
_NO_SPEAKERS = (
    "No speakers are given, and clips of one speaker are no separate evidence. So there are no "
    "intervals, p-values, causes or repairs. Choose the speaker column, or if every clip is "
    "another person's, give 'clip' as the speaker."
)
NO_SPEAKERS = f"{_NO_SPEAKERS} {TIPS['no_speakers']}"
_INPUT = "input"
_GOOD_COVERAGE = 0.9
_RELATIVE_FOLDER = re.compile(r"[^\s'\"]+[\\/]")
_PATH_START = r"(?<![\w/.~])(?:[A-Za-z]:[\\/]|/|~/|\.\./)"


def find_caveats(result: "Result") -> list[Caveat]:
    caveats = [Caveat(_INPUT, remark, True) for remark in result.remarks]
    caveats += [Caveat("offset", _offset_text(offset), True) for offset in result.offsets]
    if result.origin:
        caveats += _of_origin(result.origin, len(result.clips))
        caveats += _of_audit(result, result.origin)
    texts = {caveat.text for caveat in caveats}
    for origin in result.baselines:
        caveats += [
            Caveat(caveat.code, f"{origin.system_name}: {caveat.text}", True)
            for caveat in _of_origin(origin, len(result.clips))
            if caveat.text not in texts
        ]
    for find in _of_chance, _of_values, _of_speakers, _of_scores, _of_overlap, _of_comparisons:
        caveats += find(result)
    by_text = {without_folders(caveat.text): caveat for caveat in caveats}
    return [Caveat(caveat.code, text, caveat.is_serious) for text, caveat in by_text.items()]


def warn_of_caveats(result: "Result") -> None:
    """A program may never show its result, so it is warned of what can make the figures wrong."""
    for caveat in result.caveats:
        if caveat.is_serious and caveat.code != _INPUT:
            warn(f"{caveat.text} {TIPS.get(caveat.code, '')}".strip())


def without_folders(text: str) -> str:
    """Shorten each path to its file's name, since a report goes to other people."""

    def shortened(match: re.Match[str]) -> str:
        # A folder's name may hold spaces, so only the disk can tell where the path ends.
        ends = [slash.end() for slash in re.finditer(r"[\\/]", match[0])]
        folders = [end for end in ends if os.path.isdir(match[0][:end])]  # noqa: PTH112
        rest = match[0][max(folders, default=0) :]
        return without_folders(re.sub(r"^[^\s'\"]*[\\/]", "", rest))

    return re.sub(rf"{_PATH_START}\S.*", shortened, text)


def for_others(texts: Iterable[str]) -> list[str]:
    """Return caveats as a report gives them, without the clips, speakers and folders they name."""

    def unless_folder(match: re.Match[str]) -> str:
        return "" if os.path.isdir(match[0]) else match[0]  # noqa: PTH112

    kept = (text.partition(NAMELY)[0].strip() for text in texts)
    return [_RELATIVE_FOLDER.sub(unless_folder, t) for t in kept if t and not t.endswith(":")]


def _of_origin(origin: Origin, clips: int) -> Iterator[Caveat]:
    for remark in origin.remarks:
        yield Caveat(_INPUT, remark, True)
    if origin.unreadable:
        count = counted(len(origin.unreadable), "clip")
        yield Caveat("unreadable", f"Left out as unreadable: {count}.", True)
        for name, cause in origin.unreadable.items():
            yield Caveat(_INPUT, f"{NAMELY}{name}: {cause}", True)
    if origin.trained_on_clips:
        yield Caveat(
            "trained_on",
            f"The model was trained on {origin.trained_on_clips} of these {clips} clips, "
            "which flatters its scores.",
            True,
        )
    elif origin.train_split_clips:
        yield Caveat(
            "train_split",
            f"The train split holds {counted(origin.train_split_clips, 'clip')} of this audit. "
            "If the model learned from them, its scores are flattered.",
        )


def _of_audit(result: "Result", origin: Origin) -> Iterator[Caveat]:
    clips, task = result.clips, result.task
    assert task
    if origin.unanswered_clips and "reference_digest" in clips:
        is_unanswered = (clips["reference_digest"] != "") & ~clips["audio"].isin(result.estimates)
        yield Caveat(
            "missing_estimates",
            f"No estimate was found for {origin.unanswered_clips} of {len(clips)} clips, so they "
            f"have no score. {NAMELY}{some_of(clips['audio'][is_unanswered].tolist())}.",
            True,
        )
    if origin.unlabelled_clips and result.label_columns:
        yield Caveat(
            "unlabelled",
            f"{origin.unlabelled_clips} of {len(clips) + origin.unlabelled_clips} clips have no "
            f"'{task.label_columns[0]}', and are left out.",
            True,
        )
    if result.lead_metric.startswith("COn"):
        if task != type(task)():
            text = f"{task.method(result.lead_metric)} These are not the usual settings."
            yield Caveat("settings", text, True)
        if count := are_model_labelled(clips).sum():
            text = f"The notes of {count} of {len(clips)} clips are model-labelled."
            yield Caveat("model_labelled", text, True)
    if origin.is_synthetic:
        yield SYNTHETIC


def _of_chance(result: "Result") -> Iterator[Caveat]:
    # Scoring a guess at every transcript would double the work, so only a gate does that.
    tries_guess = result.scoring[result.lead_metric].scale is not Scale.ERROR_RATE
    for name, rows in result.system_rows.items():
        if reason := at_chance(result, rows, tries_guess=tries_guess):
            whose = f"{name}: " if len(result.system_rows) > 1 else "The model's "
            yield Caveat(
                "at_chance",
                f"{whose}{reason}. A model that fails everyone has small gaps, and is not fair "
                "for that.",
                True,
            )


def _of_values(result: "Result") -> Iterator[Caveat]:
    values = [part for name in result.grouping.groups.names for part in name.split(", ")]
    for value in missing_look_alikes(values):
        yield Caveat(
            "looks_missing",
            f"'{value}' is counted as a group. If it means that the value is not known, "
            "declare it as missing.",
            True,
        )
    speakers, unit = result.grouping.speakers.names, result.unit
    for value in missing_look_alikes(speakers):
        yield Caveat(
            "looks_missing",
            f"All clips whose {unit} is '{value}' are counted as one {unit}'s. If it means that "
            f"the {unit} is not known, declare it as missing.",
            True,
        )
    # A manifest's reader has already said this of an audit's speakers.
    if result.origin is None and (alike := case_variants(speakers)):
        yield Caveat(
            "speaker_case",
            f"Some {plural(unit)} differ only in letter case, and are counted apart. If they are "
            f"the same, spell each one way. {NAMELY}{some_of(alike)}.",
            True,
        )


def _of_speakers(result: "Result") -> Iterator[Caveat]:
    unit, gaps = result.unit, result.lead_gaps
    if not result.grouping.can_be_tested:
        yield Caveat("no_speakers", _NO_SPEAKERS, True)
    elif result.speaker is None:
        yield Caveat(
            "clips_as_speakers",
            "Every clip was taken as another person's. If clips share a speaker, the intervals "
            "are too narrow and p is too small.",
        )
    elif result.clips_without_speaker:
        yield Caveat(
            "unnamed_speakers",
            f"No {unit} is given for {counted(result.clips_without_speaker, 'clip')}. In each "
            f"group, such clips count together as one {unit}.",
        )
    if shared := result.grouping.speakers_in_several_groups:
        yield Caveat(
            "shared_speakers",
            f"More than one group holds clips of {counted(shared, unit)}. "
            f"The test takes one name as one {unit}, and pairs those clips.",
        )
    if (second := result.grouping.second) and not result.options.second_unit:
        yield Caveat(
            "own_texts",
            f"Groups repeat texts of their own in '{second.column}', so a gap may come from the "
            f"texts. Intervals and p-values count both {plural(unit)} and texts.",
        )
    if gaps.small_groups:
        yield Caveat(
            "small_groups",
            f"Groups with fewer than {counted(result.options.min_speakers, unit)} are listed, but "
            f"stay out of the gap: {listed(gaps.small_groups)}.",
        )
    if lone := [n for n, g in gaps.groups.items() if g.size == 1 and n not in gaps.small_groups]:
        yield Caveat(
            "lone_groups",
            f"A group of one {unit} has no interval and is not tested: {listed(lone)}. "
            f"To keep such groups out of the gap, require a minimum of two {plural(unit)}.",
        )


def _of_scores(result: "Result") -> Iterator[Caveat]:
    for gaps in result.metrics.values():
        if gaps.overall is not None:
            yield from (Caveat(code, text) for code, text in gaps.caveats.items())
    if (unknown := result.lead_gaps.unknown) and unknown.clips:
        yield Caveat(
            "unknown_group",
            f"{' or '.join(result.by)} is unknown for {counted(unknown.clips, 'clip')}. "
            "Such clips count in the overall score, but not in the gap.",
        )
    metrics_by_count: dict[int, list[str]] = {}
    for name in result.scored_metrics:
        if count := int((~result.scoring[name].is_scored[result.rows]).sum()):
            metrics_by_count.setdefault(count, []).append(name)
    for count, names in metrics_by_count.items():
        yield Caveat(
            "missing_scores",
            f"{', '.join(names)} is not available for {counted(count, 'clip')}. "
            "Such clips are left out, not counted as zero.",
            is_serious=not (result.origin or result.label_columns),
        )


def _of_overlap(result: "Result") -> Iterator[Caveat]:
    if not (adjusted := result.lead_gaps.adjusted):
        return
    columns, groups = listed(adjusted.columns), " and ".join(adjusted.coverage)
    least, coverage = min(adjusted.coverage.items(), key=lambda pair: pair[1])
    if adjusted.remaining is None:
        yield Caveat(
            "no_overlap",
            f"The groups {groups} barely overlap in {columns}, so no adjusted gap is given: it "
            "would be an extrapolation.",
            True,
        )
    elif coverage < _GOOD_COVERAGE:
        yield Caveat(
            "partial_overlap",
            f"The adjusted gap holds only where {groups} overlap in {columns}. That leaves out "
            f"{1 - coverage:.0%} of {least}.",
        )


def _of_comparisons(result: "Result") -> Iterator[Caveat]:
    if (result.conditions != result.condition).any():
        yield Caveat(
            "conditions",
            f"These clips are changed copies of one corpus. The scores by group and the gap are "
            f"of the {result.condition} copies alone.",
            True,
        )
    if isinstance(systems := result.systems, str):
        yield Caveat("not_compared", f"The systems cannot be compared. {systems}", True)
    elif systems:
        yield from _of_side_by_side(systems, plural(result.unit))
    if result.explanation and not result.explanation.has_pitch:
        text = "This audio has no pitch to measure, so pitch and formants were not tried."
        yield Caveat("no_pitch", text)
    if result.repair and not result.repair.is_repaired:
        yield Caveat("no_repair", "No repair was found, so these are the model's own scores.")
    if result.repair and result.repair.record.is_held_out:
        text = "The corpus has no test split, so a third of the speakers were held out."
        yield Caveat("held_out", text)


def _of_side_by_side(compared: SideBySide, units: str) -> Iterator[Caveat]:
    pairs = compared.changes
    if compared.left_out_clips:
        yield Caveat(
            "unlike_clips",
            f"The systems are compared on the {counted(compared.clips, 'clip')} that all of them "
            f"scored, which leaves out {compared.left_out_clips:,}. Missing clips may flatter a "
            "system.",
            True,
        )
    seeds = {n: c for p in pairs for n, c in zip((p.first, p.second), p.seeds, strict=True)}
    if single := [name for name, count in seeds.items() if count == 1]:
        whose = "Each system has" if len(single) == len(seeds) else f"{listed(single)}:"
        yield Caveat(
            "one_run",
            f"{whose} one run, so the luck of training is not counted. "
            "The findings hold for these models, and not for the methods that made them.",
        )
    if groups := list(dict.fromkeys(name for pair in pairs for name in pair.left_out_groups)):
        yield Caveat(
            "groups_not_compared",
            f"These groups have too few shared {units} to count in the changes: {listed(groups)}.",
        )


def _offset_text(offset: Offset) -> str:
    size, side = abs(offset.size), "above" if offset.size > 0 else "below"
    where, advice = f"{size:.1f} semitones {side}", "the key in which the references are written"
    if offset.kind == TIME:
        where = f"{1000 * size:.0f} ms {'after' if offset.size > 0 else 'before'}"
        advice = "that the audio and the references start at the same moment"
    elif offset.kind == TUNING:
        where, advice = f"{100 * size:.0f} cents {side}", "the tuning of the references"
    elif offset.kind == OCTAVE:
        advice = "the octave in which the references are written"
    return (
        f"There is a constant offset for {offset.group}: estimates lie a median {where} their "
        f"references, and {offset.share_of_clips:.0%} of its clips are near that. Check {advice} "
        "before you blame the model."
    )
