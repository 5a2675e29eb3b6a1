"""Every claim, in the sections of docs/results/claims.md."""

from collections.abc import Sequence

from fairtone.studies.cultures import probe_claims, trained_claims
from fairtone.studies.cultures.claims import Claim
from fairtone.studies.probes.stored import StoredProbes
from fairtone.studies.recognition.benchmarks import Benchmark


def all_claims(stored: StoredProbes, benchmarks: Sequence[Benchmark]) -> dict[str, list[Claim]]:
    sections = {
        "Resolution": probe_claims.resolution_claims(stored),
        "Tones, vowels and consonants": probe_claims.abx_claims(stored),
        "Musical intervals": probe_claims.interval_claims(stored),
        "Speech recognition": trained_claims.speech_claims(benchmarks),
        "Music and scenes": trained_claims.music_and_scene_claims(benchmarks),
        "Learned filters": trained_claims.allocation_claims(benchmarks),
        "Cost and gap reduction": probe_claims.cost_claims(stored),
    }
    return {title: list(claims) for title, claims in sections.items()}
