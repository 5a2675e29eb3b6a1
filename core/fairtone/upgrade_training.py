"""Reading the recipes and checkpoints that earlier releases stored."""

from collections.abc import Mapping
from typing import Any

_SOLO_WIDTHS = {"timbre_channels": 48, "recurrent_units": 96}


def recipe_values(values: Mapping[str, Any]) -> Mapping[str, Any]:
    """Until 13c4727, the default model had the weights that are now called solo.

    A recipe that starts from that name, and describes their network, goes on with them.
    """
    network = values.get("network")
    if values.get("init") != "fairtone-notes" or not isinstance(network, dict):
        return values
    has_solo_width = any(network.get(key) == width for key, width in _SOLO_WIDTHS.items())
    if has_solo_width and "tracker_channels" not in network:
        return {**values, "init": "fairtone-notes-solo"}
    return values


def checkpoint_state(state: dict[str, Any], version: int) -> dict[str, Any]:
    """Return what a checkpoint of this format holds, in the layout of today's."""
    if version > 1:
        return state
    model, history, extra_state = state["model"], state["history"], state["memory"]
    # A recogniser whose method had no state was stored alone, with no prefix to its names.
    if not any(name.startswith("network.") for name in model):
        model = _prefixed(model, "network.")
        history["best_weights"] = _prefixed(history["best_weights"], "network.")
    # A transcriber's adversary had its optimiser beside the network's, at first only there.
    if adversary := state["optimizers"].pop("adversary", None):
        for number, moments in adversary["state"].items():
            model |= _prefixed(moments, f"method.optimizer.{number}.")
    if "own_notes" in extra_state:
        extra_state["pseudo_labels"] = extra_state.pop("own_notes")
    return state | {"model": model, "extra_state": extra_state}


def _prefixed(tensors: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {prefix + name: tensor for name, tensor in tensors.items()}
