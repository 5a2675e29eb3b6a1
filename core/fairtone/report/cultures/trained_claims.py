"""The claims that need trained models. A study that is not stored leaves its rows not measured."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairtone.frontends import LABELS
from fairtone.report.cultures.allocation import share_after_training
from fairtone.report.cultures.findings import title
from fairtone.report.cultures.verdicts import NOT_MEASURED, Claim, change_claim, excludes_zero
from fairtone.stats.estimates import Estimate
from fairtone.studies.cultures.allocation import learned_filters
from fairtone.studies.cultures.published import paper
from fairtone.studies.recognition.catalogue import COLLECTION, TONALITY, Benchmark
from fairtone.studies.recognition.results import score_benchmark
from fairtone.studies.scores import MEL
from fairtone.tasks.error_rates import CER, MIXED, SEGMENT_ERROR, TONE_ERROR
from fairtone.wording import counted

_TONAL = {"frontends-mandarin": "Mandarin syllables", "frontends-cantonese": "Cantonese syllables"}
_NON_TONAL = {"frontends-digits": "English digits"}
_MUSIC, _MAKAM = "frontends-music", "Turkish makam"


def speech_claims(benchmarks: Sequence[Benchmark]) -> Iterator[Claim]:
    speech, studies = paper().domains["speech"], _stored(benchmarks)
    claim, gap = "Mel's error is higher for tonal languages", speech.gap(MEL)
    yield change_claim(claim, gap, None, "no corpora that are alike enough")
    for audit in (one for one in studies.values() if not one.is_trained):
        for metric in filter(audit.metrics.__contains__, (MIXED, CER)):
            row = change_claim(
                claim, gap, _tonal_excess(audit, metric), f"{title(audit)}, {metric}"
            )
            yield replace(row, verdict="No test of mel")
    for group, names in ("tonal", _TONAL), ("non-tonal", _NON_TONAL):
        for frontend in ("leaf", "erb", "cqt") if group == "tonal" else ("leaf", "erb"):
            claim = f"{LABELS[frontend]} lowers the error in {group} speech"
            printed = speech.scores[frontend][group] - speech.scores[MEL][group]
            for name, corpus in names.items():
                study = studies.get(name)
                row = change_claim(claim, printed, *_change(study, frontend, corpus))
                yield _with_seeds(row, study, frontend)
    study = studies.get("frontends-mandarin")
    for metric in (TONE_ERROR, SEGMENT_ERROR):
        found, on = _change(study, "leaf", "Mandarin syllables", metric)
        row = change_claim("LEAF's gain is in tones, not segments", 0, found, on)
        shown = "No effect shown" if found else NOT_MEASURED
        if found and excludes_zero(found):
            shown = "Fewer errors" if found.value < 0 else "More errors"
        yield _with_seeds(replace(row, published="no figure", verdict=shown), study, "leaf")


def music_and_scene_claims(benchmarks: Sequence[Benchmark]) -> Iterator[Claim]:
    music, study = paper().domains["music"], _stored(benchmarks).get(_MUSIC)
    confounded = "tradition is confounded with solo voice"
    yield change_claim("Mel's F1 is higher for Western music", music.gap(MEL), None, confounded)
    reduction = 100 * music.gap_reduction("cqt")
    yield change_claim("CQT closes part of the music gap (% of it)", reduction, None, confounded)
    systems = score_benchmark(study, COLLECTION, study.lead_metric).systems if study else {}
    changes = {name: one.change.groups for name, one in systems.items() if one.change}
    for frontend in ("cqt", "erb"):
        for group, collection in ("non-Western", _MAKAM), ("Western", "Emotify"):
            row = change_claim(
                f"{LABELS[frontend]} raises F1 for {group} music",
                music.scores[frontend][group] - music.scores[MEL][group],
                changes.get(frontend, {}).get(collection),
                collection,
            )
            yield _with_seeds(row, study, frontend)
    gap = paper().domains["scenes"].gap(MEL)
    yield change_claim("Mel's accuracy differs between regions", gap, None, "no audio with cities")


def allocation_claims(benchmarks: Sequence[Benchmark]) -> Iterator[Claim]:
    printed, studies = paper().share_in_band["leaf"], _stored(benchmarks)
    claim = "LEAF learns to put its filters in 80–500 Hz (%)"
    for name, corpus in (_TONAL | _NON_TONAL).items():
        if not (found := learned_filters([studies[name]] if name in studies else [], "leaf")):
            yield Claim(claim, f"{printed:g}", "", corpus, NOT_MEASURED)
            continue
        shares = 100 * found[0].shares_after
        size = "Smaller" if shares.max() < printed else "Larger" if shares.min() > printed else ""
        ours = f"from {100 * found[0].share_before:.1f} to {share_after_training(found[0])}"
        verdict = (size or "Agrees") if name in _TONAL else "For comparison"
        yield Claim(claim, f"{printed:g}", ours, corpus, verdict)


def _stored(benchmarks: Sequence[Benchmark]) -> dict[str, Benchmark]:
    return {one.name: one for one in benchmarks if one.is_bundled}


def _change(
    study: Benchmark | None, frontend: str, corpus: str, metric: str | None = None
) -> tuple[Estimate | None, str]:
    if study is None or frontend not in study.systems or metric not in (None, *study.metrics):
        return None, f"{corpus}, {metric}" if metric else corpus
    found = score_benchmark(study, None, metric or study.lead_metric)
    return found.systems[frontend].overall_change, f"{corpus}, {found.metric}"


def _with_seeds(row: Claim, study: Benchmark | None, frontend: str) -> Claim:
    """One seed's interval leaves out the luck of training, and so supports no verdict."""
    if study is None or not row.measured:
        return row
    systems = score_benchmark(study, None, study.lead_metric).systems
    seeds = min(systems[name].seeds for name in (MEL, frontend))
    verdict = row.verdict if seeds > 1 else "One seed"
    return replace(row, on=f"{row.on}, {counted(seeds, 'seed')}", verdict=verdict)


def _tonal_excess(audit: Benchmark, metric: str) -> Estimate | None:
    """Return the error in tonal languages minus that in others, with the language as the unit."""
    if TONALITY not in audit.groupings:
        return None
    [scores] = score_benchmark(audit, TONALITY, metric).systems.values()
    return -scores.gap if scores.gap and scores.gaps.best_group == "tonal" else scores.gap
