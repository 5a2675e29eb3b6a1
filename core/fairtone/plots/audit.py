"""An audit as an HTML report."""

from fairtone.audit.run import Audit
from fairtone.corpus.statistics import PitchHistogram, pitch_finding
from fairtone.fairness import Gaps
from fairtone.plots.gaps import report_blocks
from fairtone.plots.pitch import distribution_figure
from fairtone.plots.report import Block, Heading, html_report
from fairtone.transcription.scoring import METRIC_MEANINGS


def audit_report(audit: Audit, result: Gaps, histogram: PitchHistogram | None) -> str:
    blocks: list[Block] = [*audit.remarks, *report_blocks(result)]
    if histogram is not None:
        blocks += [Heading("Pitch"), pitch_finding(histogram), distribution_figure(histogram)]
    blocks += [Heading("Metrics"), *(f"{m}: {METRIC_MEANINGS[m]}" for m in audit.metrics)]
    blocks += [Heading("Clips"), audit.clips.round(3)]
    return html_report(audit.title, blocks)
