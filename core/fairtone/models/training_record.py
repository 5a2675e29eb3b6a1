"""Which recordings a model was trained on, so that an audit can tell new data from old."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fairtone.io.files import file_digest
from fairtone.io.records import read_record, write_record

FORMAT_VERSION = 1
TRAINING_RECORD_FILE = "trained-on.json"


@dataclass(frozen=True)
class TrainingRecord:
    """Each file's size by its digest. A copy that was encoded again is not recognised."""

    sizes: dict[str, int]

    def count(self, recordings: Iterable[Path]) -> int:
        sizes = set(self.sizes.values())
        return sum(p.stat().st_size in sizes and file_digest(p) in self.sizes for p in recordings)


def write_training_record(
    model_folder: Path, recordings: Iterable[Path], inherited: TrainingRecord | None = None
) -> TrainingRecord:
    """``inherited`` is the record of the model that training started from."""
    sizes = {file_digest(path): path.stat().st_size for path in recordings}
    if inherited:
        sizes = inherited.sizes | sizes
    write_record(model_folder / TRAINING_RECORD_FILE, FORMAT_VERSION, {"bytes_by_sha256": sizes})
    return TrainingRecord(sizes)


def read_training_record(model_folder: Path) -> TrainingRecord | None:
    if not (path := model_folder / TRAINING_RECORD_FILE).exists():
        return None
    return TrainingRecord(read_record(path, FORMAT_VERSION)["bytes_by_sha256"])
