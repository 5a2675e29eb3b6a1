"""An audit as an HTML report."""

from collections.abc import Iterator

from fairtone.auditing.findings import Findings
from fairtone.auditing.shifts import SHIFT_KEY
from fairtone.auditing.why import KIND_MEANINGS, Reasons
from fairtone.report.audit.gap_figures import report_blocks
from fairtone.report.audit.system_figures import comparison_blocks
from fairtone.report.audit.why_figures import PITCH_KEY, errors_figure, pitch_figure, shift_figure
from fairtone.report.document import Block, Heading, html_report
from fairtone.tasks.note_scores import METRIC_MEANINGS


def audit_report(found: Findings, source: str = "") -> str:
    """``source`` says where a stored result comes from."""
    audit = found.audit
    blocks: list[Block] = [*found.remarks, *report_blocks(found.gaps), *_why(found.reasons)]
    if source:
        blocks.insert(0, source)
    if found.comparison:
        blocks += comparison_blocks(found.comparison)
    blocks += [Heading("Metrics"), *(f"{m}: {METRIC_MEANINGS[m]}" for m in audit.metrics)]
    blocks += [Heading("Clips"), audit.clips.round(3)]
    return html_report(audit.title, blocks)


def _why(reasons: Reasons) -> Iterator[Block]:
    if len(reasons.by_pitch):
        yield from (Heading("Score against pitch"), reasons.pitch_finding)
        yield from (pitch_figure(reasons.by_pitch, reasons.metric), PITCH_KEY)
    if len(reasons.error_rates):
        yield from (Heading("Errors by kind"), reasons.errors_finding)
        yield from (errors_figure(reasons.error_rates), reasons.error_table)
        yield " ".join(f"{kind.capitalize()}: {words}." for kind, words in KIND_MEANINGS.items())
    if (curves := reasons.shift_curves) is not None:
        yield from (Heading("Transposition test"), reasons.shift_finding or "")
        yield from (shift_figure(curves, reasons.metric), SHIFT_KEY)
