"""What every task says: what its labels are, how a clip is scored, and how clips add up."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import pandas as pd

from fairtone.corpus.manifest import Clip
from fairtone.errors import InputError
from fairtone.stats.functions import function_metrics, named_functions
from fairtone.stats.metric import Metric
from fairtone.tasks.melody import Melody

TEXT, CLASSES = "text", "classes"
Label: TypeAlias = Any
"""A reference or an estimate. Only its task looks inside it."""


class Task(ABC):
    """Subclasses are frozen dataclasses, whose fields are the options of their scoring."""

    name: ClassVar[str]
    label_columns: ClassVar[tuple[str, ...]]
    """The manifest's columns that hold references, the main one first."""
    expected_output: ClassVar[str]
    """What a user's function must return, for error messages."""
    estimate_column: ClassVar[str | None] = None
    """Where `score` keeps the estimate, if it and the reference each fit in a cell."""
    has_pitch: ClassVar[bool] = False
    """Whether its labels are pitches, which move when the audio's pitch does."""
    must_be_named: ClassVar[bool] = False
    """Whether its labels look like another task's, so that they never select it."""

    @abstractmethod
    def read_reference(self, clip: Clip, cells: Mapping[str, str]) -> Label | None:
        """Return a clip's reference, given its row of the manifest, or None if it has none."""

    def check_references(self, references: Iterable[Any]) -> None:  # noqa: B027
        """Refuse references that cannot be scored together. `score` does so too, but later."""

    @abstractmethod
    def read_estimate(self, output: object) -> Label:
        """Turn a model's output into an estimate, or raise a ValueError that says what it was."""

    @abstractmethod
    def score(
        self, references: list[Any], estimates: list[Any], rows: pd.DataFrame
    ) -> pd.DataFrame:
        """Return the scores of some clips, indexed as their ``rows`` of the manifest are."""

    @abstractmethod
    def metrics(self, clips: pd.DataFrame) -> dict[str, Metric]:
        """Return the metrics of a table that has the columns of `score`."""

    def options(self) -> dict[str, Any]:
        """Return the options as JSON values, with a function by its name.

        A task that is rebuilt from them gives the `metrics` of a table that was scored before.
        """
        return {
            key: getattr(value, "__name__", type(value).__name__) if callable(value) else value
            for key, value in vars(self).items()
        }

    def lead_metric(self, metrics: Mapping[str, Metric]) -> str:
        """Return the metric that findings and gates speak of."""
        return next(iter(metrics))

    def details(
        self, references: Mapping[str, Any], estimates: Mapping[str, Any], range_midi: Any
    ) -> dict[str, pd.DataFrame]:
        """Return further tables that break the scores down. They name their clips in ``audio``."""
        return {}

    def confusions(self, clips: pd.DataFrame) -> pd.DataFrame | None:
        """Return each clip's ``reference`` and ``estimate``, if they make a confusion matrix."""
        return None

    def method(self, metric: str) -> str:
        """Return a sentence on how a metric was scored, for a paper's section on method."""
        return ""

    def moved(self, label: Label, move: Callable[[Melody], Melody]) -> Label:
        """Return a label after its audio has moved in pitch or time, as ``move`` says."""
        return label

    def to_json(self, label: Label) -> Any:
        return label

    def from_json(self, record: Any) -> Label:
        return record

    def remarks(self, estimates: Iterable[Label]) -> list[str]:
        """Return what a reader of these estimates' scores must know."""
        return []

    def content(self, reference: Label) -> bytes:
        """Return what a reference says, however its file is written."""
        return str(reference).encode()

    def estimates_table(self, estimates: Mapping[str, Label]) -> pd.DataFrame | None:
        """Return the estimates that a saved audit keeps beside its scores."""
        return None

    def read_estimates(self, table: pd.DataFrame, clips: Sequence[str]) -> dict[str, Label]:
        """Return the estimates of these clips from what `estimates_table` gave."""
        return {}

    def overall_scores(self, clips: pd.DataFrame) -> dict[str, float]:
        scored = {name: (m, m.is_scored.nonzero()[0]) for name, m in self.metrics(clips).items()}
        return {name: m.score(rows) for name, (m, rows) in scored.items() if m.has_score(rows)}


@dataclass(frozen=True, kw_only=True)
class StringTask(Task):
    """A task whose reference stands in the manifest itself, and whose estimate is a string."""

    estimate_column: ClassVar[str]

    metric: Any = None
    """A user's function of references and estimates, or several, in place of its own metrics."""
    lower_is_better: bool | Mapping[str, bool] | None = None

    def __post_init__(self) -> None:
        if self.lower_is_better is not None and self.metric is None:
            raise InputError("'Lower is better' is for a metric of your own. Leave it out.")

    def options(self) -> dict[str, Any]:
        options = super().options()
        del options["metric"], options["lower_is_better"]
        if self.metric is not None:
            options["metric"] = list(named_functions(self.metric))
        return options

    def custom_metrics(
        self, references: Sequence[str], estimates: Sequence[str]
    ) -> dict[str, Metric]:
        return function_metrics(
            self.metric, references, estimates, self.lower_is_better, as_text=self.name == TEXT
        )

    def read_reference(self, clip: Clip, cells: Mapping[str, str]) -> str | None:
        return cells.get(self.label_columns[0]) or None

    def read_estimate(self, output: object) -> str:
        if not isinstance(output, str):
            raise ValueError(describe(output))
        return str(output)

    def labels(self, rows: pd.DataFrame) -> pd.Series:
        """Return each clip's reference, which is empty if it has none."""
        return column_or_blank(rows, self.label_columns[0])


def column_or_blank(rows: pd.DataFrame, name: str | None) -> pd.Series:
    return rows.get(name, pd.Series("", rows.index, dtype=str))


def scalar(output: Any) -> Any:
    """Take the value out of a scalar of numpy or torch, or an array that holds one."""
    has_one = hasattr(output, "item") and math.prod(getattr(output, "shape", ())) == 1
    return output.item() if has_one else output


def describe(output: object) -> str:
    if output is None:
        return "None"
    shape = getattr(output, "shape", None)
    kind = f"a value of type {type(output).__name__}"
    return kind if shape is None else f"{kind} with the shape {tuple(shape)}"
