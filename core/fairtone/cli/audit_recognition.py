"""``fairtone audit`` for a speech recogniser or a classifier."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fairtone.auditing.recognition import (
    Model,
    RecognitionAudit,
    clip_table,
    compare_audits,
    recognition_model,
    run_recognition_audit,
)
from fairtone.auditing.record import all_remarks, check_distinct
from fairtone.cli.gaps import print_gaps
from fairtone.cli.output import print_json, tell, with_progress, wrap, write_output
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError
from fairtone.io.files import check_output
from fairtone.io.tables import spreadsheet_csv
from fairtone.models.recognition.config import CLASSES, TEXT
from fairtone.report.audit.gaps import caveats
from fairtone.report.audit.systems import comparison_caveats, comparison_findings
from fairtone.stats import Gaps
from fairtone.stats.systems import SystemComparison

_CSV_MARKS = {TEXT: b"by_character,is_silent", CLASSES: b"label,predicted"}


def audit_recognition(
    corpus: Corpus,
    split: str,
    by: Sequence[str],
    model: Model,
    against: Sequence[str],
    report: Path | None,
    csv: Path | None,
    *,
    as_json: bool,
) -> Gaps:
    """Print and write the audit, and return its gaps, the lead metric first."""
    check_output(csv, _CSV_MARKS[model.task])
    models = [model, *(_rival(name, model, corpus) for name in against)]
    check_distinct([one.name for one in models])
    scoring, checking = (partial(with_progress, description=d) for d in ("Scoring", "Checking"))
    audits = [run_recognition_audit(corpus, split, one, scoring, checking) for one in models]
    # The slow part is kept first, whatever comes of the rest.
    if csv:
        write_output(csv, spreadsheet_csv(clip_table(audits)))
    gaps, comparison = audits[0].gaps(by), None
    remarks = all_remarks(audits[0].remarks, {one.model.name: one.remarks for one in audits[1:]})
    if against:
        try:
            comparison = compare_audits(audits, by)
        except InputError as error:
            remarks.append(f"The systems cannot be compared. {error}")
    for remark in remarks:
        tell(remark)
    _print(audits[0].title, gaps, comparison, as_json=as_json)
    if report:
        write_output(report, _report(audits[0], remarks, gaps, comparison))
    return gaps


def _rival(name: str, first: Model, corpus: Corpus) -> Model:
    found = recognition_model(name, corpus)
    if found is None or found.task != first.task:
        raise InputError(
            f"'{name}' is no model for the task '{first.task}', as {first.name} is. "
            "Give --against a model's name or folder."
        )
    return found


def _print(title: str, gaps: Gaps, comparison: SystemComparison | None, *, as_json: bool) -> None:
    lead = next(iter(gaps.metrics))
    if as_json:
        for line in title, *caveats(gaps, lead):
            tell(line)
        print_json(gaps.to_dict() | ({"comparisons": comparison.to_dict()} if comparison else {}))
        return
    print(title, end="\n\n")
    print_gaps(gaps, as_json=False, lead_metric=lead)
    if comparison:
        for paragraph in *comparison_findings(comparison), *comparison_caveats(comparison):
            print("", wrap(paragraph), sep="\n")


def _report(
    audit: RecognitionAudit, remarks: list[str], gaps: Gaps, comparison: SystemComparison | None
) -> str:
    from fairtone.report.audit.gap_figures import report_blocks
    from fairtone.report.audit.system_figures import comparison_blocks
    from fairtone.report.document import Heading, html_report

    compared = comparison_blocks(comparison) if comparison else []
    blocks = [*remarks, *report_blocks(gaps), *compared, Heading("Clips"), audit.clips]
    return html_report(audit.title, blocks)
