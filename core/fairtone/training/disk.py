"""How much disk a sweep will take."""

from collections.abc import Sequence
from functools import lru_cache

from fairtone.models.folders import WEIGHTS_FILE, find_model
from fairtone.models.hub import Checkpoint
from fairtone.training.recipes import Recipe
from fairtone.training.recipes.notes import NotesRecipe

# Weights, Adam's two moments and the best weights, twice while one file replaces another.
_CHECKPOINT_MODELS = 8
_BYTES_PER_WEIGHT = 4
# EfficientNet and the paper's CRNN, the largest networks of our own, stay under this.
_OWN_MODEL_BYTES = 25_000_000


def disk_need_bytes(recipes: Sequence[Recipe]) -> int:
    """Return a bound for the models of these runs, and the checkpoints of those in progress."""
    sizes = [_model_bytes(recipe) for recipe in recipes]
    compute = recipes[0].compute
    at_once = min(compute.slurm.parallel_runs, len(sizes)) if compute.launcher == "slurm" else 1
    return sum(sizes) + at_once * _CHECKPOINT_MODELS * max(sizes)


def _model_bytes(recipe: Recipe) -> int:
    if recipe.starts_from_hub:
        return _checkpoint_bytes(recipe.init, None)
    if recipe.init:
        return (find_model(recipe.init, recipe.task) / WEIGHTS_FILE).stat().st_size
    if isinstance(recipe, NotesRecipe) and recipe.network.encoder == "ssl":
        return _checkpoint_bytes(recipe.network.model, recipe.network.layers)
    return _OWN_MODEL_BYTES


@lru_cache(maxsize=16)
def _checkpoint_bytes(name: str, layers: int | None) -> int:
    settings = Checkpoint(name).settings()
    if layers:
        settings["num_hidden_layers"] = layers

    import torch
    import transformers

    with torch.device("meta"):
        model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**settings))
    return _BYTES_PER_WEIGHT * sum(weights.numel() for weights in model.parameters())
