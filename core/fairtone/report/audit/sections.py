"""A result's sections, each as a list of parts."""

from dataclasses import replace
from functools import partial

from fairtone.auditing.result import Result
from fairtone.report import systems
from fairtone.report.audit.adjusted import adjusted_parts
from fairtone.report.audit.breakdowns import error_parts
from fairtone.report.audit.figures import det_figure, group_scores_figure
from fairtone.report.audit.findings import finding, reading_notes, study_size_note
from fairtone.report.audit.systems import change_finding, changes_headline
from fairtone.report.audit.tables import pairs_table
from fairtone.report.blocks import Caption, Caveats, Heading, NamedTable, Part, Plot
from fairtone.stats.detection import Detection
from fairtone.stats.table import SideBySide
from fairtone.wording import counted, plural

_DET_KEY = (
    "DET curves: each group's two errors at every threshold, so lower and further left is better. "
    "Dots mark the threshold that all groups share, and the dotted line equal errors."
)


def findings_parts(result: Result, metric: str | None = None) -> list[Part]:
    """Return all that was found: the gaps, their causes and repair, errors, and other systems."""
    if result.options.system:
        size = result.study_size
        notes = [study_size_note(result, size["gap"])] if size else []
        return [*systems_parts(result), *notes, caveats_part(result), *adjusted_parts(result)]
    metric = metric or result.lead_metric
    experiments = [
        *cause_parts(result),
        *cause_parts(result.fitting, "Causes, among the fitting speakers"),
        *repair_parts(result),
    ]
    # The kinds of transcript error that make up a gap come before the search for its cause.
    errors, come_first = error_parts(result), result.errors and result.errors.gap
    return [
        finding(result, metric),
        *scores_parts(result, metric),
        *adjusted_parts(result, metric),
        *([*errors, *experiments] if come_first else [*experiments, *errors]),
        *systems_parts(result),
        *conditions_parts(result),
    ]


def caveats_part(result: Result, *, serious: bool = False) -> Caveats:
    return Caveats.of(result.caveats, serious=serious)


def scores_parts(result: Result, metric: str, *, names_speakers: bool = False) -> list[Part]:
    """Return the scores by group and the gaps. The figure and the notes are of ``metric``."""
    key = "Large dots are group scores, and bars their 95% intervals."
    if not result.grouping.can_be_tested:
        key = "Dots are group scores."
    found = result.metrics[metric]
    if any(found.speaker_scores.values()):
        key += f" Faint dots are single {plural(result.unit)}."
    parts: list[Part] = [
        Plot(partial(group_scores_figure, result, metric, names_speakers), key),
        *_tables(result, "Metric"),
    ]
    if any(isinstance(one, Detection) for one in result.scoring.values()):
        parts.insert(1, Plot(partial(det_figure, result), _DET_KEY, "det"))
    if found.against_reference:
        caption = f"Each group's {metric} minus that of {found.reference_group}."
        parts += [NamedTable(pairs_table(found), "against-reference"), Caption(caption)]
    elif found.established_gaps and len(found.groups) > 2:
        caption = f"The pairs of groups whose gap in {metric} is established, the largest first."
        parts += [NamedTable(pairs_table(found), "established-gaps"), Caption(caption)]
    if notes := reading_notes(result, metric):
        parts.append(notes)
    return [*parts, caveats_part(result)]


def cause_parts(result: Result | None, heading: str = "Causes") -> list[Part]:
    if not (found := result and result.explanation):
        return []
    # Signal processing loads with it.
    from fairtone.report.audit.causes import explanation_parts

    return [Heading(heading), *explanation_parts(found)]


def repair_parts(result: Result) -> list[Part]:
    if not result.repair:
        return []
    from fairtone.report.audit import repairs

    return repairs.repair_parts(result.repair)


def systems_parts(result: Result) -> list[Part]:
    if not isinstance(compared := result.systems, SideBySide):
        # A table's systems have no other place to be shown.
        return _tables(result, "System") if result.options.system else []
    if result.origin:
        return [Heading("Systems"), *_changes_parts(result, compared, "System")]
    baseline = compared.changes[0].first
    changes = [pair for pair in compared.changes if pair.first == baseline]
    figure, headline, *rest = _changes_parts(result, replace(compared, changes=changes), "System")
    return [headline, figure, *rest]


def conditions_parts(result: Result) -> list[Part]:
    if not result.changed_copies:
        return []
    return [Heading("Conditions"), *_changes_parts(result, result.changed_copies, "Condition")]


def _changes_parts(result: Result, compared: SideBySide, kind: str) -> list[Part]:
    # With several changes, the figure and the table say more than paragraphs would.
    summary = changes_headline(compared)
    if len(compared.changes) == 1:
        summary = change_finding(result, compared.first, compared.changes[0])
    metric, name = result.lead_metric, kind.lower()
    key = f"Every figure is of the same {counted(compared.clips, 'clip')}."
    return [
        systems.systems_plot(compared, metric, f"{key} Any bars are 95% intervals."),
        summary,
        *systems.changes_plots(compared),
        NamedTable(systems.systems_table(compared, kind), f"{name}-changes"),
        Caption(f"{metric} of each {name}. {key} {systems.changes_key(compared, result.unit)}"),
        NamedTable(systems.gap_changes_table(compared, kind), f"{name}-gaps"),
        _gap_key(result),
        *systems.groups_parts(compared, metric, ", ".join(result.by), _sizes(result), kind),
    ]


def _tables(result: Result, kind: str) -> list[Part]:
    """``kind`` says what the keys of the result's metrics are."""
    key = "Scores by group"
    if result.grouping.can_be_tested:
        key += ", with 95% intervals in brackets"
    groups = systems.group_table(result.metrics, ", ".join(result.by), _sizes(result))
    gaps = systems.gap_table(result.metrics, kind)
    return [
        NamedTable(groups, "groups"),
        Caption(f"{key}."),
        NamedTable(gaps, "gaps"),
        _gap_key(result),
    ]


def _sizes(result: Result) -> dict[str, str]:
    return {
        "clips": "Clips × seeds" if result.options.seed else "Clips",
        "speakers": plural(result.unit).capitalize() if result.speaker else "Speakers",
    }


def _gap_key(result: Result) -> Caption:
    key = "The gap is the best group's lead over the worst"
    if result.grouping.can_be_tested:
        key += ", and p tests that lead"
        if len(result.grouping.groups.names) > 2:
            key += ". Its interval and p allow for the number of pairs of groups"
    return Caption(f"{key}.")
