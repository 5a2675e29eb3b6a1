"""What each front-end costs to run, as measured by ``benchmarks/frontends.py``."""

from dataclasses import asdict, dataclass
from pathlib import Path

from fairtone.io.folders import bundled
from fairtone.io.records import read_record, write_record
from fairtone.studies.scores import MEL

FORMAT_VERSION = 1
_RECORD = "costs.json"


@dataclass(frozen=True)
class Costs:
    """``forward_ms`` is by front-end, each as the paper sets it."""

    forward_ms: dict[str, float]
    method: str
    command: str

    @property
    def against_mel(self) -> dict[str, float]:
        return {name: ms / self.forward_ms[MEL] for name, ms in self.forward_ms.items()}


def bundled_costs() -> Costs:
    return Costs(**read_record(bundled("assets") / "probes" / _RECORD, FORMAT_VERSION))


def write_costs(folder: Path, costs: Costs) -> None:
    write_record(folder / _RECORD, FORMAT_VERSION, asdict(costs))
