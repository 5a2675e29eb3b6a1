"""The claims of ``assets/claims.toml``, each of which points at the results that test it."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from fairtone.io.folders import bundled
from fairtone.stats.estimates import Estimate
from fairtone.studies.cultures.fairness_cost import gap_reduction
from fairtone.studies.cultures.published import paper
from fairtone.studies.recognition.catalogue import Benchmark
from fairtone.studies.recognition.results import BenchmarkScores, score_benchmark
from fairtone.studies.scores import MEL


@dataclass(frozen=True)
class Source:
    """Where a result is: in a stored study, or in the user's own jobs of the recipe ``study``."""

    study: str
    is_own: bool = False
    label: str = ""
    by: str | None = None
    group: str | None = None
    """The group of ``by`` to read, if the study does not call it what the paper does."""
    metric: str | None = None
    verdict: str | None = None
    """The verdict for a result that is shown beside a claim, but does not test it."""

    def find(self, benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
        if self.is_own:
            own = (one for one in benchmarks if not one.is_bundled)
            return [one for one in own if one.runs[0].record["name"] == self.study]
        return [one for one in benchmarks if one.is_bundled and one.name == self.study]

    def scores(self, benchmark: Benchmark) -> BenchmarkScores | None:
        """Return None if the runs lack the grouping or the metric."""
        if self.by in (None, *benchmark.groupings) and self.metric in (None, *benchmark.metrics):
            return score_benchmark(benchmark, self.by, self.metric or benchmark.lead_metric)
        return None


@dataclass(frozen=True)
class PaperClaim:
    text: str
    measure: Literal["change", "gap", "gap reduction", "filters"]
    """A change is from mel, for ``group``. A gap is the score of ``group`` minus the other's."""
    domain: str
    frontend: str
    results: list[Source]
    group: str = ""
    directions: list[str] | None = None
    """If the paper gives no figure: the verdicts for a fall and for a rise."""

    @property
    def published(self) -> float:
        """The paper's figure, in points or percent."""
        domain = paper().domains[self.domain]
        if self.measure == "change":
            return domain.scores[self.frontend][self.group] - domain.scores[MEL][self.group]
        if self.measure == "gap":
            return domain.gap(self.frontend)
        if self.measure == "gap reduction":
            return 100 * domain.gap_reduction(self.frontend)
        return paper().share_in_band[self.frontend]

    def estimate(self, source: Source, found: BenchmarkScores) -> Estimate | None:
        """Return our figure as a fraction, or None if the runs that it needs are not there."""
        name = self.frontend if found.benchmark.is_trained else found.benchmark.systems[0]
        if (scores := found.systems.get(name)) is None:
            return None
        group = source.group or self.group
        if self.measure == "gap":
            return scores.gap and lead_of(group, scores.groups, scores.gap)
        if self.measure == "gap reduction":
            return gap_reduction(scores)
        if source.by and scores.change:
            return scores.change.groups.get(group)
        return scores.overall_change


@dataclass(frozen=True)
class ClaimList:
    claims: list[PaperClaim]
    overview: dict[str, Source]
    syllables: dict[str, str]


@cache
def claim_list() -> ClaimList:
    listed = tomllib.loads((bundled("assets") / "claims.toml").read_text(encoding="utf-8"))
    sources = {name: Source(**source) for name, source in listed["results"].items()}
    claims = [
        PaperClaim(**claim | {"results": [sources[name] for name in claim["results"]]})
        for claim in listed["claims"]
    ]
    overview = {column: sources[name] for column, name in listed["overview"].items()}
    return ClaimList(claims, overview, listed["syllables"])


def lead_of(group: str, groups: dict[str, Estimate], gap: Estimate) -> Estimate | None:
    """Give the gap between two groups the sign of one group's score minus the other's."""
    if len(groups) != 2 or group not in groups:
        return None
    return gap if group == max(groups, key=lambda name: groups[name].value) else -gap
