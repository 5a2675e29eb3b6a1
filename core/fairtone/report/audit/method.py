"""A paragraph of method that a paper can quote."""

from importlib.metadata import version

from fairtone.auditing.result import Result
from fairtone.report.audit.findings import unit_of
from fairtone.tasks.notes import NotesTask
from fairtone.wording import counted, plural


def note_matching(task: NotesTask) -> str:
    octave = ", after each clip's best shift by whole octaves" if task.any_octave else ""
    return (
        f"Notes were matched with mir_eval within {1000 * task.onset_tolerance_s:g} ms of the "
        f"onset and {task.pitch_tolerance_cents:g} cents of the pitch{octave}."
    )


def method_paragraph(result: Result) -> str:
    options, unit, grouping = result.options, unit_of(result), result.grouping
    data = counted(len(result.rows), "row" if options.system else "clip")
    if result.speaker:
        data += f" from {counted(len(set(grouping.units[result.rows])), unit)}"
    if origin := result.origin:
        data += f" of {origin.corpus_title}, as scored for {origin.system_name},"
    sentences = [
        f"We used Fairtone {version('fairtone')} to compare {result.lead_metric} on {data} "
        f"between the groups of {' and '.join(result.by)}."
    ]
    if isinstance(result.task, NotesTask) and result.lead_metric.startswith("COn"):
        sentences.append(note_matching(result.task))
    caveats = result.scoring[result.lead_metric].caveats
    if "normalised_text" in caveats or "raw_text" in caveats:
        how = "as written" if "raw_text" in caveats else "without letter case or punctuation"
        sentences.append(f"Texts were aligned with jiwer {how}, and errors were pooled by group.")
    sentences.append(
        f"The gap is the best group's lead over the worst. Intervals (95%) and p-values come from "
        f"a jackknife over {plural(unit)}, with Student's t."
    )
    if len(grouping.groups.names) > 2:
        sentences.append("They are Bonferroni-corrected for the number of pairs of groups.")
    if options.min_speakers > 1:
        sentences.append(f"Groups with under {counted(options.min_speakers, unit)} were left out.")
    if options.missing:
        sentences.append(f"The values {', '.join(options.missing)} were read as not known.")
    if options.system or result.others:
        sentences.append(f"Systems were paired by {unit}, with Holm's correction over the pairs.")
    if result.explanation:
        sentences.append(
            "To test a cause, one group's audio was moved to the other's median in that property, "
            "and scored against a control with the same processing."
        )
    if result.repair:
        sentences.append(
            f"An adapter was sought on {result.repair.record.fitted_on}, with no test {unit}."
        )
    return " ".join(sentences)
