"""A trade-off as a report."""

from dataclasses import replace

from fairtone.report.blocks import Heading
from fairtone.report.document import Block
from fairtone.report.tradeoffs.detail_figures import probe_figure
from fairtone.report.tradeoffs.figures import figure_key, panels_figure, tradeoff_figure
from fairtone.report.tradeoffs.findings import evaluation_title, summary
from fairtone.report.tradeoffs.limits import caveats
from fairtone.report.tradeoffs.overview import overview_figure, overview_key
from fairtone.report.tradeoffs.tables import points_key, points_table, selection_table
from fairtone.report.tradeoffs.view import View
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.selection import Selection


def tradeoff_blocks(
    analysis: Analysis, selection: Selection | None, lift: str | None
) -> list[Block]:
    chosen, reported = selection.point.name if selection else None, analysis.reported
    view = View(reported, chosen, chosen, lift)
    changes = replace(view, selected=None, as_changes=True)
    blocks: list[Block] = [
        *summary(analysis, selection),
        Heading(evaluation_title(reported.evaluation)),
        overview_figure(view),
        overview_key(view, shows_gap=False),
        tradeoff_figure(view),
        figure_key(view, in_panels=False),
        points_table(analysis, lift),
        points_key(reported),
        Heading("Each method's changes"),
        panels_figure(changes),
        figure_key(changes, in_panels=True),
    ]
    if analysis.probes:
        blocks += [Heading("What a probe still predicts"), probe_figure(analysis)]
    if selection:
        title = evaluation_title(selection.valid.evaluation)
        blocks += [Heading(f"The choice: {title}"), selection_table(selection)]
    blocks += [Heading("What the data can support"), *caveats(analysis, selection)]
    return [*blocks, *analysis.sweep.sources]
