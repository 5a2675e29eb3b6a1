"""A result's sections, each as a list of parts. Figures load Plotly only when they are drawn."""

from functools import partial
from importlib import import_module
from typing import Any

from fairtone.auditing.result import Result
from fairtone.report.audit import causes, errors, repairs, systems, tables, why
from fairtone.report.audit.caveats import caveats
from fairtone.report.audit.findings import finding, unit_of
from fairtone.report.blocks import Caption, Caveats, Heading, NamedTable, Part, Plot
from fairtone.wording import plural

_MOST_MATRICES, _MOST_CLASSES = 4, 60


def findings_parts(result: Result, metric: str | None = None) -> list[Part]:
    """Return all that was found: the gaps, their causes and repair, errors, and other systems."""
    if result.options.system:
        return systems_parts(result)
    metric = metric or result.lead_metric
    return [
        finding(result, metric),
        *scores_parts(result, metric),
        *cause_parts(result),
        *repair_parts(result),
        *error_parts(result),
        *systems_parts(result),
    ]


def scores_parts(result: Result, metric: str) -> list[Part]:
    """Return the scores by group and the gaps. The figure and the caveats are of ``metric``."""
    key = "Large dots are group scores, and bars their 95% intervals."
    if result.speaker:
        key += f" Faint dots are single {plural(unit_of(result))}."
    parts: list[Part] = [
        Plot(_figure("gap_figures.group_scores_figure", result, [metric]), key),
        *_tables(result),
    ]
    found = result.metrics[metric]
    if found.against_reference:
        caption = f"Each group's {metric} minus that of {found.reference_group}."
        parts += [NamedTable(tables.pairs_table(found), "against-reference"), Caption(caption)]
    elif found.established_gaps and len(found.groups) > 2:
        caption = f"The pairs of groups whose gap in {metric} is established, the largest first."
        parts += [NamedTable(tables.pairs_table(found), "established-gaps"), Caption(caption)]
    return [*parts, Caveats(caveats(result, metric))]


def cause_parts(result: Result) -> list[Part]:
    if not (found := result.explanation):
        return []
    parts: list[Part] = [
        Heading("Causes"),
        causes.causes_finding(found),
        Plot(_figure("cause_figures.causes_figure", found), causes.causes_key(found)),
        NamedTable(causes.causes_table(found), "causes"),
        Caveats(causes.causes_caveats(found)),
    ]
    if len(found.curves):
        parts.append(Plot(_figure("cause_figures.curves_figure", found), causes.CURVES_KEY))
    return [
        *parts,
        Heading("How the groups' audio differs"),
        Plot(_figure("cause_figures.properties_figure", found), causes.PROPERTIES_KEY),
        NamedTable(causes.properties_table(found), "properties"),
    ]


def error_parts(result: Result) -> list[Part]:
    if not (found := result.errors):
        return _melody_error_parts(result)
    sentences = errors.string_errors_finding(found, result.metrics[result.lead_metric])
    parts: list[Part] = [sentences] if sentences else []
    pairs = found.confusions
    if len(found.rates):
        parts.append(Plot(_figure("why_figures.errors_figure", found.rates, "tokens")))
        parts.append(NamedTable(errors.rates_table(found), "errors"))
        parts.append(Caption("A token is a word, or a character where those are counted."))
    elif (
        pairs["group"].nunique() <= _MOST_MATRICES and pairs["estimate"].nunique() <= _MOST_CLASSES
    ):
        parts.append(Plot(_figure("why_figures.confusion_figure", pairs), errors.CONFUSIONS_KEY))
    if len(table := errors.confusions_table(found)):
        parts.append(NamedTable(table, "confusions"))
    return [Heading("Errors by kind"), *parts] if parts else []


def repair_parts(result: Result) -> list[Part]:
    if not (found := result.repair):
        return []
    parts: list[Part] = [Heading("Repair"), repairs.repair_finding(found)]
    if found.is_repaired:
        parts.append(Plot(_figure("repair_figures.repair_figure", found), repairs.FIGURE_KEY))
        parts.append(NamedTable(repairs.repair_table(found), "repair"))
        parts.append(Caption(repairs.TABLE_KEY))
    return [*parts, Caveats(repairs.repair_caveats(found))]


def _melody_error_parts(result: Result) -> list[Part]:
    if not (found := result.breakdown):
        return []
    parts: list[Part] = []
    if len(found.by_pitch):
        figure = _figure("why_figures.pitch_figure", found.by_pitch, found.metric)
        parts += [Heading("Score against pitch"), why.pitch_finding(found, unit_of(result))]
        parts.append(Plot(figure, why.PITCH_KEY))
    if len(found.error_rates):
        meanings = (f"{kind.capitalize()}: {words}." for kind, words in why.KIND_MEANINGS.items())
        parts += [Heading("Errors by kind"), why.errors_finding(found)]
        parts.append(
            Plot(_figure("why_figures.errors_figure", found.error_rates), " ".join(meanings))
        )
        parts.append(NamedTable(why.error_table(found), "errors"))
    if (curves := found.shift_curves) is not None:
        parts += [Heading("Transposition test"), why.transposition_finding(found, curves)]
        parts.append(
            Plot(_figure("why_figures.shift_figure", curves, found.metric), why.SHIFT_KEY)
        )
    return parts


def systems_parts(result: Result) -> list[Part]:
    if not isinstance(table := result.compared, Result):
        return [f"The systems cannot be compared. {table}"] if table else []
    changes_key = (
        "Each change, with its 95% interval. A filled dot is one that chance is unlikely to "
        "explain. The worst and the best group are those of the pair's first system."
    )
    return [
        *([Heading("Systems")] if result.others else []),
        *systems.comparison_findings(table),
        Plot(
            _figure("system_figures.systems_figure", table),
            "Dots are group scores, and bars their 95% intervals.",
        ),
        Plot(_figure("system_figures.changes_figure", table), changes_key),
        NamedTable(systems.comparison_table(table), "changes"),
        *_tables(table, "system-"),
        Caveats(systems.comparison_caveats(table)),
    ]


def _tables(result: Result, prefix: str = "") -> list[Part]:
    scores = f"{result.lead_metric} of each system" if result.options.system else "Scores"
    gap_key = "The gap is the best group's lead over the worst, and p tests that lead."
    if len(result.grouping.groups.names) > 2:
        gap_key += " Its interval and p allow for the number of pairs of groups."
    return [
        NamedTable(tables.group_table(result), f"{prefix}groups"),
        Caption(f"{scores} by group, with 95% intervals in brackets."),
        NamedTable(tables.gap_table(result), f"{prefix}gaps"),
        Caption(gap_key),
    ]


def _figure(name: str, *arguments: Any) -> Any:
    def draw(module: str, function: str) -> Any:
        return getattr(import_module(f"{__package__}.{module}"), function)(*arguments)

    return partial(draw, *name.split("."))
