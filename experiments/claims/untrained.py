"""The claims that can be tested with no training: resolution, ABX, intervals and cost."""

from collections.abc import Iterator

from experiments.claims.verdicts import Claim, change_claim
from fairtone.frontends import LABELS, create
from fairtone.report.cultures.cost import gaps_to_close
from fairtone.studies.cultures import bundled_costs, paper, published_scores
from fairtone.studies.frontends.banks import PUBLISHED_MEL, Band, paper_bank, resolution_at
from fairtone.studies.probes.abx import CONTRASTS, AbxTask
from fairtone.studies.probes.deficit import COROLLARY_BAND, deficit, even_density, group_densities
from fairtone.studies.probes.stored import bundled_intervals, bundled_probes
from fairtone.studies.scores import MEL

SYLLABLES = {"mandarin_syllables": "Mandarin", "cantonese_syllables": "Cantonese"}
# Times mel's cost, as measured once on a GPU. README.md says how.
H100_COSTS = {
    "by the clock": {"cqt": 1.79 / 0.98, "leaf": 15.45 / 0.98, "sincnet": 18.34 / 0.98},
    "by its busy time": {"cqt": 1.0, "leaf": 4.7, "sincnet": 6.0},
    "in the usual form, against torchaudio's mel": {"cqt": 56, "leaf": 114, "sincnet": 104},
}


def resolution_claims() -> Iterator[Claim]:
    mel, bank = paper_bank(), "40 mel filters"
    for row in PUBLISHED_MEL[0], PUBLISHED_MEL[-1]:
        ours, printed = resolution_at(mel, row.frequency_hz).deficit or 0, row.deficit or 0
        claim = f"Mel's filters are far apart at {row.frequency_hz:g} Hz (JNDs)"
        yield Claim(claim, f"{printed:.0f}", f"{ours:.0f}", bank, _size(printed, ours))
    printed, ours = paper()["share_in_band"][MEL], 100 * mel.allocation(Band()).share
    claim = "Mel has few filters in 80–500 Hz (%)"
    yield Claim(claim, f"{printed:g}", f"{ours:.1f}", f"{bank}, by centre", _size(printed, ours))

    density = even_density(COROLLARY_BAND)
    bounds = {f"{deficit(create(name), density).theorem:.0%}" for name in LABELS}
    yield Claim(
        "Theorem 1 predicts which banks lose tones",
        "no figure",
        f"covers {' or '.join(sorted(bounds))} of the pitch",
        "every bank, at a step of 1%",
        "Ranks none" if len(bounds) == 1 else "Ranks them",
    )
    pitch, on = (
        bundled_probes()["common_voice"].pitch,
        "Common Voice, mostly men; model-labelled pitch",
    )
    share = group_densities(pitch["tonality"], COROLLARY_BAND)["tonal"].share
    claim = "Tonal speech has its pitch in 200–500 Hz"
    yield Claim(claim, "no figure", f"{share:.0%} of it", on, "No interval")
    for by, groups in ("tonality", ("tonal", "non-tonal")), ("gender", ("male", "female")):
        densities = group_densities(pitch[by], Band())
        found = (f"{g} {deficit(mel.frontend, densities[g]).corollary:.1f}" for g in groups)
        claim = "Mel's deficit falls on tonal languages (Corollary 1, over 80–500 Hz)"
        where = on if by == "tonality" else f"{on}, by gender for comparison"
        yield Claim(claim, "no figure", ", ".join(found), where, "No interval")


def abx_claims() -> Iterator[Claim]:
    corpora = {label: bundled_probes()[name] for name, label in SYLLABLES.items()}
    first = next(iter(corpora))
    for on, printed in paper()["abx"].items():
        runs = {label: corpus.run(AbxTask(on), False) for label, corpus in corpora.items()}
        if on == "tone":
            runs[f"{first}, matched"] = corpora[first].run(AbxTask(on), True)
        scores = {name: run.over_syllables([]) for name, run in runs.items() if run}
        for frontend in ("erb", "leaf"):
            effect = "raises" if on == "tone" else "keeps"
            claim = f"{LABELS[frontend]} {effect} ABX for {CONTRASTS[on].lower()}"
            gain = printed[frontend] - printed[MEL]
            for corpus, found in scores.items():
                where = f"{corpus}, untrained" if frontend == "leaf" else corpus
                yield change_claim(claim, gain, found.compared.overall_changes[frontend], where)


def interval_claims() -> Iterator[Claim]:
    tests = {matched: bundled_intervals(matched) for matched in (False, True)}
    for interval, printed in paper()["intervals"].items():
        for matched, scores in tests.items():
            yield change_claim(
                f"CQT tells a {interval.lower()} better",
                printed["cqt"] - printed[MEL],
                scores[interval].compared.overall_changes["cqt"],
                "synthetic tones, matched" if matched else "synthetic tones",
            )


def cost_claims() -> Iterator[Claim]:
    costs = bundled_costs().against_mel
    for name, printed in paper()["cost_against_mel"].items():
        if name != MEL:
            claim, ours = f"{LABELS[name]} costs little more than mel (× mel)", costs[name]
            yield Claim(claim, f"{printed:.2f}", f"{ours:.2f}", "a CPU", _size(printed, ours))
            for how, ratios in H100_COSTS.items():
                if ratio := ratios.get(name):
                    on = f"an H100, {how}"
                    yield Claim(
                        claim, f"{printed:.2f}", f"{round(ratio, 1):g}", on, _size(printed, ratio)
                    )
    title, measure = next(iter(gaps_to_close([]).items()))
    for frontend, reduction in measure().gap_reductions.items():
        if frontend in ("erb", "leaf"):
            yield change_claim(
                f"{LABELS[frontend]} closes part of the speech gap (% of it)",
                published_scores("speech")["reduction"][frontend],
                reduction,
                f"another gap: {title[0].lower()}{title[1:]}",
            )


def _size(published: float, ours: float) -> str:
    if abs(ours - published) <= 0.02 * published:
        return "Agrees"
    return "Larger" if ours > published else "Smaller"
