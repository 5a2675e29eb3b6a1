"""What a run has done so far: its curves, its speed and its best model."""

import math
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from torch import Tensor, nn


@dataclass
class History:
    step: int = 0
    points: list[tuple[int, str, str, float]] = field(default_factory=list)
    """Rows of step, split, name and value. A train value is the mean loss since the last row."""
    pending: dict[str, list[float]] = field(default_factory=dict)
    audio_s: float = 0
    training_s: float = 0
    waiting_s: float = 0
    """The part of ``training_s`` that was spent waiting for a batch."""
    best_step: int | None = None
    best_score: float = -math.inf
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    @property
    def curves(self) -> pd.DataFrame:
        return pd.DataFrame(self.points, columns=["step", "split", "name", "value"])

    @property
    def speed(self) -> dict[str, Any]:
        if not self.training_s:
            return {}
        return {
            "training_s": round(self.training_s, 2),
            "audio_s_per_s": round(self.audio_s / self.training_s, 2),
            "waiting_share": round(self.waiting_s / self.training_s, 4),
        }

    def add_losses(self, losses: dict[str, float], *, ends_point: bool) -> None:
        for name, loss in losses.items():
            self.pending.setdefault(name, []).append(loss)
        if ends_point:
            self.add("train", {name: sum(v) / len(v) for name, v in self.pending.items()})
            self.pending = {}

    def add(self, split: str, values: dict[str, float]) -> None:
        self.points += [(self.step, split, name, float(value)) for name, value in values.items()]

    def latest(self) -> str:
        """Describe the points of this step in a line for the log."""
        return ", ".join(
            f"{split} {name} {value:.3f}"
            for step, split, name, value in self.points
            if step == self.step
        )

    def keep_if_best(self, score: float, model: nn.Module) -> None:
        if score > self.best_score:
            self.best_step, self.best_score = self.step, float(score)
            weights = model.state_dict().items()
            self.best_weights = {name: value.to("cpu", copy=True) for name, value in weights}
