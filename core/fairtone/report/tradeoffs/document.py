"""A trade-off as one HTML file."""

from dataclasses import replace

from fairtone.report.document import Block, Heading, html_report
from fairtone.report.tradeoffs.caveats import caveats
from fairtone.report.tradeoffs.detail_figures import probe_figure
from fairtone.report.tradeoffs.figures import panels_figure, plane_figure, plane_key
from fairtone.report.tradeoffs.findings import summary
from fairtone.report.tradeoffs.tables import POINTS_KEY, choice_table, points_table
from fairtone.report.tradeoffs.view import View
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.choosing import Choice


def tradeoff_report(name: str, analysis: Analysis, choice: Choice | None, lift: str | None) -> str:
    chosen, basis = choice.point.name if choice else None, analysis.plane.basis
    view = View(analysis.plane, chosen, chosen, lift)
    changes = replace(view, selected=None, as_changes=True)
    blocks: list[Block] = [
        *summary(analysis, choice),
        Heading(f"{basis.title}, {basis.split} split"),
        plane_figure(view),
        plane_key(view, in_panels=False),
        points_table(analysis, lift),
        POINTS_KEY,
        Heading("Each method's changes"),
        panels_figure(changes),
        plane_key(changes, in_panels=True),
    ]
    if analysis.readings:
        blocks += [Heading("What a probe still reads"), probe_figure(analysis)]
    if choice and analysis.chooser:
        valid = analysis.chooser.plane
        blocks += [Heading(f"The choice: {valid.basis.title}"), choice_table(valid, choice)]
    blocks += [Heading("What the data can support"), *caveats(analysis, choice)]
    return html_report(f"Trade-offs in {name}", blocks + list(analysis.sweep.sources))
