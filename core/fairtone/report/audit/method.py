"""A paragraph of method that a paper can quote."""

from importlib.metadata import version

from fairtone.auditing.result import Result
from fairtone.wording import counted, plural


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
    task = result.columns.task if result.columns else result.task
    if scoring := task and task.method(result.lead_metric):
        sentences.append(scoring)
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
