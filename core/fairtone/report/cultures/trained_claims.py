"""The claims that need trained models, beside each result that tests them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairtone.report.cultures.allocation import share_after_training
from fairtone.report.cultures.findings import title, unlearned_warning
from fairtone.report.cultures.verdicts import (
    NEEDS_TRAINING,
    NOT_MEASURED,
    Claim,
    change_claim,
    excludes_zero,
)
from fairtone.report.estimates import points
from fairtone.stats.estimates import Estimate
from fairtone.studies.cultures.allocation import learned_filters
from fairtone.studies.cultures.cities import RECORD, stored_places
from fairtone.studies.cultures.claims import PaperClaim, Source, claim_list, lead_of
from fairtone.studies.recognition.catalogue import Benchmark
from fairtone.studies.recognition.results import score_benchmark
from fairtone.studies.scores import MEL
from fairtone.wording import counted

_SECTIONS = {"speech": "Speech recognition", "music": "Music and scenes"}
_SECTIONS["scenes"] = _SECTIONS["music"]


def trained_claims(benchmarks: Sequence[Benchmark]) -> dict[str, list[Claim]]:
    """Return the rows of each section. A claim that nothing tests names the recipe that would."""
    sections: dict[str, list[Claim]] = {}
    for claim in claim_list().claims:
        rows = sections.setdefault(
            "Learned filters" if claim.measure == "filters" else _SECTIONS[claim.domain], []
        )
        found = [(s, row) for s in claim.results for row in _rows(claim, s, benchmarks)]
        if all(source.verdict for source, _ in found):
            rows.append(_row(claim, None, f"needs a run of {claim.results[0].study}"))
        rows += [replace(row, verdict=source.verdict or row.verdict) for source, row in found]
    return sections


def _rows(claim: PaperClaim, source: Source, benchmarks: Sequence[Benchmark]) -> Iterator[Claim]:
    if source.study == RECORD.stem and source.by:
        places = stored_places(source.by)
        yield _row(claim, lead_of(claim.group, places.groups, places.gap), source.label)
    for benchmark in source.find(benchmarks):
        on = source.label or f"your {title(benchmark)}"
        if claim.measure == "filters":
            rows = list(_filter_rows(claim, benchmark, on))
        else:
            rows = list(_score_rows(claim, source, benchmark, on))
        if rows and _needs_training(benchmark, claim.frontend):
            rows = [replace(row, verdict=NEEDS_TRAINING) for row in rows]
        yield from rows


def _needs_training(benchmark: Benchmark, frontend: str) -> bool:
    scores = score_benchmark(benchmark, None, benchmark.lead_metric)
    return benchmark.is_trained and bool(unlearned_warning(scores, among=(MEL, frontend)))


def _score_rows(
    claim: PaperClaim, source: Source, benchmark: Benchmark, on: str
) -> Iterator[Claim]:
    if (scores := source.scores(benchmark)) and (ours := claim.estimate(source, scores)):
        row = _row(claim, ours, f"{on}, {scores.metric}")
        if benchmark.is_trained:
            seeds = min(s.seeds for n, s in scores.systems.items() if n in (MEL, claim.frontend))
            verdict = row.verdict if seeds > 1 else f"{row.verdict}, with one seed"
            row = replace(row, on=f"{row.on}, {counted(seeds, 'seed')}", verdict=verdict)
        yield row


def _row(claim: PaperClaim, ours: Estimate | None, on: str) -> Claim:
    if claim.directions is None:
        return change_claim(claim.text, claim.published, ours, on)
    if ours is None:
        return Claim(claim.text, "no figure", "", on, NOT_MEASURED)
    verdict = claim.directions[ours.value > 0] if excludes_zero(ours) else "No effect shown"
    return Claim(claim.text, "no figure", points(ours), on, verdict)


def _filter_rows(claim: PaperClaim, benchmark: Benchmark, on: str) -> Iterator[Claim]:
    for found in learned_filters([benchmark], claim.frontend):
        shares, printed = 100 * found.shares_after, claim.published
        size = "Smaller" if shares.max() < printed else "Larger" if shares.min() > printed else ""
        if found.shares_after.max() <= found.share_before:
            size = "No effect shown"
        ours = f"from {100 * found.share_before:.1f} to {share_after_training(found)}"
        yield Claim(claim.text, f"{printed:g}", ours, on, size or "Agrees")
