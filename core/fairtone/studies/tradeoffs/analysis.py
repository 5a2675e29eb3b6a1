"""A sweep under one grouping: reported on test data, with its choice made on validation data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fairtone.errors import InputError, suggest
from fairtone.studies.tradeoffs.choosing import Chooser, preferred_basis
from fairtone.studies.tradeoffs.plane import Plane, measure_plane
from fairtone.studies.tradeoffs.points import Point
from fairtone.studies.tradeoffs.sweep import Basis, Sweep


@dataclass(frozen=True)
class Reading:
    """How well a fresh probe reads the attribute from a point's features, for each seed."""

    scores: tuple[float, ...]
    chance: float
    metric: str
    speakers: int
    from_pitch: float | None
    """What the same probe reads from the sung pitch alone, which a transcriber cannot hide."""

    @property
    def score(self) -> float:
        return sum(self.scores) / len(self.scores)


@dataclass(frozen=True, eq=False)
class Analysis:
    """``chooser`` is None if no valid split has two groups."""

    sweep: Sweep
    by: tuple[str, ...]
    plane: Plane
    chooser: Chooser | None

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """By the names of the points whose runs probed this attribute."""
        found = {point.name: self._reading(point) for point in self.plane.points}
        return {name: reading for name, reading in found.items() if reading}

    @cached_property
    def shared_speakers(self) -> int:
        """How many speakers are in both the valid and the test data."""
        if self.chooser is None or self.plane.basis.split != "test":
            return 0
        valid, test = map(self.sweep.speakers, (self.chooser.plane.basis, self.plane.basis))
        return len(valid & test)

    def _reading(self, point: Point) -> Reading | None:
        measures = (self.sweep.records[run].get("measures", {}) for run in point.runs)
        probes = [found.get("probe", {}).get(", ".join(self.by)) for found in measures]
        if not (probes := [probe for probe in probes if probe and probe["score"] is not None]):
            return None
        scores, first = tuple(probe["score"] for probe in probes), probes[0]
        return Reading(
            scores, first["chance"], first["metric"], first["speakers"], first.get("from_pitch")
        )


def reported_bases(sweep: Sweep, by: Sequence[str]) -> list[Basis]:
    """Return the test data, or the valid data of a sweep that scored no test split."""
    return sweep.bases("test", by) or sweep.bases("valid", by)


def default_grouping(sweep: Sweep) -> str:
    """Prefer the attribute that the methods were told to even out."""
    if not sweep.groupings:
        raise InputError(
            "No valid or test split of these runs has scores for two groups. "
            "Train with a corpus that has an attribute, such as a 'gender' column."
        )
    told = sweep.points[-1].runs[0].recipe.get("method", {}).get("by", ())
    return next((name for name in told if name in sweep.groupings), sweep.groupings[0])


def find_basis(bases: Sequence[Basis], wish: str) -> Basis | None:
    """Return the first that fits ``[CORPUS][:METRIC]``. Pooled corpora are joined by ``+``."""
    if not wish:
        return None
    corpus, _, metric = wish.partition(":")
    if corpus:
        wanted, places = corpus.replace(" ", ""), [basis.place for basis in bases]
        if not (bases := [b for b in bases if b.place.replace(" ", "") == wanted]):
            raise InputError(f"'{corpus}' has no scores for two groups. {_hint(corpus, places)}")
    if metric:
        metrics = [basis.metric for basis in bases]
        if not (bases := [b for b in bases if b.metric.casefold() == metric.casefold()]):
            raise InputError(f"'{metric}' has no scores for two groups. {_hint(metric, metrics)}")
    return next(iter(bases), None)


def analyse(
    sweep: Sweep,
    by: Sequence[str] = (),
    report_on: Basis | None = None,
    choose_on: Basis | None = None,
    baseline: str | None = None,
) -> Analysis:
    by = tuple(by) or (default_grouping(sweep),)
    if (report_on := report_on or next(iter(reported_bases(sweep, by)), None)) is None:
        raise InputError(
            f"No valid or test split of these runs has scores for two groups of "
            f"{' and '.join(by)}. {_hint(by[0], sweep.groupings)}"
        )
    choose_on = choose_on or preferred_basis(sweep.bases("valid", by), report_on)
    plane = measure_plane(sweep, report_on, by, baseline)
    chooser = Chooser(measure_plane(sweep, choose_on, by, baseline)) if choose_on else None
    return Analysis(sweep, by, plane, chooser)


def _hint(name: str, known: Sequence[str]) -> str:
    if not known:
        return "Train with a corpus that has such a split."
    return suggest(name, dict.fromkeys(known))
