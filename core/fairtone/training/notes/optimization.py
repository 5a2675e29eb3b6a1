"""The optimisers of the encoder and the note head, and their rates at each step."""

import math
from typing import Any

import torch

from fairtone.mitigation.optimizers import make_optimizer
from fairtone.models.transcription.networks.base import TranscriptionNetwork
from fairtone.training.notes.recipe import NotesRecipe

_RISING_SHARE = 0.08
_FIRST_RATE_SHARE = 0.04
_PLATEAU_IMPROVEMENT = 0.0025
_PLATEAU_FACTORS = {"encoder": 0.9, "head": 0.8}


class Schedule:
    """The learning rates depend only on the step and ``extra_state``, so a run can resume."""

    def __init__(
        self,
        recipe: NotesRecipe,
        network: TranscriptionNetwork,
        step_count: int,
        extra_state: dict[str, Any],
    ) -> None:
        settings = self._settings = recipe.optimizer
        self._step_count, self._extra_state = step_count, extra_state
        self._probing_steps = round(settings.probing_share * step_count)
        self._rates = {
            "encoder": recipe.learning_rate,
            "head": settings.head_rate or recipe.learning_rate,
        }
        parts = {
            "encoder": (settings.encoder, network.encoder_parameters()),
            "head": (settings.head, list(network.head.parameters())),
        }
        self.optimizers = {
            part: make_optimizer(name, parameters, self._rates[part], recipe.weight_decay)
            for part, (name, parameters) in parts.items()
        }
        extra_state |= {"plateaus": 0, "valid_loss": None}

    def is_probing(self, step: int) -> bool:
        return step <= self._probing_steps

    def optimizers_at(self, step: int) -> list[torch.optim.Optimizer]:
        """Set the learning rates for this step, and return the optimisers that take it."""
        first_steps = {"head": 0} | (
            {} if self.is_probing(step) else {"encoder": self._probing_steps}
        )
        for part, first in first_steps.items():
            [group] = self.optimizers[part].param_groups
            group["lr"] = (
                self._rates[part] * _PLATEAU_FACTORS[part] ** self._extra_state["plateaus"]
            )
            if self._settings.schedule == "one_cycle":
                height = _cycle((step - first - 0.5) / (self._step_count - first))
                group["lr"] *= height
                if "betas" in group:
                    group["betas"] = (0.95 - 0.1 * height, group["betas"][1])
        return [self.optimizers[part] for part in first_steps]

    def observe(self, valid_loss: float) -> None:
        before, self._extra_state["valid_loss"] = self._extra_state["valid_loss"], valid_loss
        if self._settings.schedule == "plateau" and before is not None:
            self._extra_state["plateaus"] += before - valid_loss < _PLATEAU_IMPROVEMENT * before


def _cycle(done_share: float) -> float:
    """Return the one-cycle factor. Torch's OneCycleLR fails on very short runs."""
    if done_share < _RISING_SHARE:
        risen = (1 - math.cos(math.pi * done_share / _RISING_SHARE)) / 2
        return _FIRST_RATE_SHARE + (1 - _FIRST_RATE_SHARE) * risen
    return (1 + math.cos(math.pi * (done_share - _RISING_SHARE) / (1 - _RISING_SHARE))) / 2
