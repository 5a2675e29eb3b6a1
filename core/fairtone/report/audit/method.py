"""A paragraph of method that a paper can quote."""

from importlib.metadata import version

from fairtone.auditing.result import Result
from fairtone.tasks.notes import NotesTask
from fairtone.wording import counted, plural


def note_matching(task: NotesTask) -> str:
    octave = ", after each clip's best shift by whole octaves" if task.any_octave else ""
    return (
        f"Notes were matched with mir_eval within {1000 * task.onset_tolerance_s:g} ms of the "
        f"onset and {task.pitch_tolerance_cents:g} cents of the pitch{octave}."
    )


def method_paragraph(result: Result) -> str:
    options, unit, grouping = result.options, result.unit, result.grouping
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
    spellings = {
        "raw_text": "as written",
        "normalised_text": "without letter case or punctuation, and with numerals read out",
        "normaliser": f"after the normaliser {caveats.get('normaliser')}",
    }
    for how in (words for kind, words in spellings.items() if caveats.get(kind)):
        sentences.append(f"Errors were counted as in jiwer, {how}, and pooled by group.")
    sentences.append("The gap is the best group's lead over the worst.")
    if grouping.can_be_tested:
        sentences.append(
            f"Intervals (95%) and p-values come from a jackknife over {plural(unit)}, with "
            "Student's t."
        )
        if len(grouping.groups.names) > 2:
            sentences.append("They are Bonferroni-corrected for the number of pairs of groups.")
    if options.min_speakers > 1:
        sentences.append(f"Groups with under {counted(options.min_speakers, unit)} were left out.")
    if options.missing:
        sentences.append(f"The values {', '.join(options.missing)} were read as not known.")
    if options.system or result.baselines:
        sentences.append("Systems were paired by clip, with Holm's correction over the pairs.")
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
