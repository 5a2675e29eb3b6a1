"""A whole result as a file, a notebook's output, text or LaTeX."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from fairtone.auditing.caveats import for_others, without_folders
from fairtone.auditing.result import Result
from fairtone.errors import InputError
from fairtone.report.audit.adjusted import adjusted_parts
from fairtone.report.audit.sections import (
    cause_parts,
    caveats_part,
    findings_parts,
    repair_parts,
    scores_parts,
)
from fairtone.report.blocks import Caveats, Heading, NamedTable, Part, Plot, as_text
from fairtone.stats.detection import TARGET_PRIOR
from fairtone.stats.table import SYSTEM
from fairtone.tasks.note_metrics import METRIC_MEANINGS
from fairtone.tasks.registry import TASKS
from fairtone.wording import counted, plural

if TYPE_CHECKING:
    import plotly.graph_objects as go


def result_parts(result: Result, metric: str | None = None) -> list[Part]:
    """Return the whole report: the findings, and where they come from. It lists no clips."""
    result = _without_paths(result)
    parts = [
        Caveats(for_others(part.notes)) if isinstance(part, Caveats) else part
        for part in summary_parts(result, metric)
    ]
    parts += [Heading("Method"), method_paragraph(result)]
    if not result.origin:
        return parts
    # The meanings name the usual tolerances.
    if result.task and result.task == TASKS[result.task.name]:
        parts += [f"{m}: {METRIC_MEANINGS[m]}" for m in result.metrics if m in METRIC_MEANINGS]
    if source := source_note(result):
        parts += [Heading("Source"), source]
    return parts


def summary_parts(result: Result, metric: str | None = None) -> list[Part]:
    gates = Caveats([gate.text for gate in result.gates])
    return [caveats_part(result, serious=True), gates, *findings_parts(result, metric)]


def source_note(result: Result) -> str:
    if not result.origin or not result.origin.command:
        return result.origin.source if result.origin else ""
    return f"{result.origin.source} Measured with: {result.origin.command}"


def write_result_report(path: Path, result: Result) -> None:
    from fairtone.report.document import write_report

    if path.suffix.lower() in (".png", ".svg"):
        result = _without_paths(result)
        write_report(path, result.title, [Plot(result.plot), Caveats(_small_print(result))])
    else:
        write_report(path, result.title, result_parts(result))


def main_figure(result: Result) -> "go.Figure":
    parts = [*repair_parts(result), *cause_parts(result), *findings_parts(result)]
    if plot := next((part for part in parts if isinstance(part, Plot)), None):
        return plot.draw()
    raise InputError(f"There is no figure to draw. {result.systems}")


def result_latex(result: Result) -> str:
    from fairtone.report.document import latex_list, latex_table

    result = _without_paths(result)
    if result.options.system:
        parts = summary_parts(result)
    else:
        parts = [*scores_parts(result, result.lead_metric), *adjusted_parts(result)]
    parts += [*cause_parts(result), *repair_parts(result)]
    tables = [latex_table(part.table) for part in parts if isinstance(part, NamedTable)]
    return "\n".join([*tables, latex_list(_small_print(result))])


def result_text(result: Result) -> str:
    return as_text([result.title, *summary_parts(result)])


def result_html(result: Result) -> str:
    """Leave the figures out, since a notebook may run no script. `Result.plot` shows one."""
    from fairtone.report.document import html_fragment

    parts = [part for part in summary_parts(result) if not isinstance(part, Plot)]
    return html_fragment([Heading(result.title), *parts])


def _small_print(result: Result) -> list[str]:
    return for_others([gate.text for gate in result.gates] + [one.text for one in result.caveats])


def _without_paths(result: Result) -> Result:
    """Shorten the names of systems that are paths, such as those of checkpoints."""
    column = result.options.system
    if not column or all(without_folders(name) == name for name in result.system_rows):
        return result
    short: dict[str, str] = {}
    for number, name in enumerate(result.system_rows, 1):
        own = without_folders(name)
        short[name] = f"{own} ({number})" if own in short.values() else own
    names = result.table.frame[SYSTEM].map(short).to_numpy()
    return replace(result, clips=result.clips.assign(**{column: names}))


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
        if second := grouping.second:
            sentences.append(
                "A speaker was left out of both sides of the trials."
                if second.is_speaker
                else f"The variance of a jackknife over '{second.column}' was added."
            )
        if len(grouping.groups.names) > 2:
            sentences.append("They are Bonferroni-corrected for the number of pairs of groups.")
    if result.columns and result.columns.detection_score:
        sentences.append(
            f"minDCF is normalised, with equal costs and a target prior of {TARGET_PRIOR:g}."
        )
    if options.adjust:
        sentences.append(
            f"The adjusted gap is the group's coefficient in a regression on "
            f"{' and '.join(options.adjust)}, with linear splines for numbers, over the values "
            "that both groups have."
        )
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
