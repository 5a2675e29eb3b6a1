"""What to know before a run starts: what it learns from, and how far its scores can be trusted."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from fairtone.corpus.library import corpus_name
from fairtone.corpus.manifest import Corpus
from fairtone.corpus.splits import leak_warnings
from fairtone.io.folders import home
from fairtone.models.devices import available_devices, scoring_device
from fairtone.models.folders import WEIGHTS_FILE, find_model
from fairtone.models.hub import Checkpoint
from fairtone.training.plan import PlannedRun
from fairtone.training.recipes import Recipe
from fairtone.training.recipes.notes import NotesRecipe
from fairtone.training.settings import Compute
from fairtone.wording import counted

# The highest learning rate that gets no warning, and the one to suggest.
_RATES_FROM_A_MODEL, _RATES_FROM_THE_HUB = (0.005, 0.001), (0.0005, 0.0001)
_NOTABLE_GB = 1
# Weights, Adam's two moments and the best weights, twice while one file replaces another.
_CHECKPOINT_MODELS = 8
_BYTES_PER_WEIGHT = 4
# EfficientNet and the paper's CRNN, the largest networks of our own, stay under this.
# So does a low-rank adapter of the usual rank.
_OWN_MODEL_BYTES = 25_000_000


@dataclass(frozen=True)
class Briefing:
    summary: str
    warnings: list[str]


def brief(plan: Sequence[PlannedRun]) -> Briefing:
    """Describe the first run of a plan that has passed its checks, and the disk that all need."""
    recipe = plan[0].recipe
    learned: list[tuple[str, float]] = []
    scored, warnings, has_valid = [], [], False
    for entry, corpus in zip(recipe.corpora, recipe.read_corpora(), strict=True):
        name = corpus_name(corpus.manifest)
        if corpus.is_synthetic and "synthetic" not in name:
            name += " (synthetic)"
        used = [split for split in corpus.splits if split in entry.splits]
        has_valid |= "valid" in used
        if "train" in used:
            learned.append((f"the train split of {name}", getattr(entry, "share", 1)))
        elif "train" in entry.splits:
            warnings.append(f"{name} has no train split, so nothing is learned from it.")
        if held_out := [_size(corpus, split) for split in used if split != "train"]:
            scored.append(f"{' and '.join(held_out)} of {name}")
        if len(used) > 1:
            warnings += leak_warnings(corpus)
    if synthetic := getattr(recipe, "synthetic", None):
        learned.append(("synthetic singing that it makes", synthetic.share))
    has_adapter = getattr(recipe, "lora_rank", 0)
    most, usual = (
        _RATES_FROM_THE_HUB if recipe.starts_from_hub and not has_adapter else _RATES_FROM_A_MODEL
    )
    if recipe.init and recipe.learning_rate > most:
        warnings.append(
            f"A learning rate of {recipe.learning_rate:g} suits a new model, and can undo what "
            f"{recipe.init} has learned. Try {usual:g} or less."
        )
    total = sum(share for _, share in learned)
    # Only a transcriber draws its sources by share. The other tasks pool their clips.
    has_shares = recipe.task == "notes" and len(learned) > 1
    sources = [
        f"{text} ({share / total:.0%} of excerpts)" if has_shares else text
        for text, share in learned
    ]
    summary = f"It learns from {' and '.join(sources)}."
    if scored:
        summary += f" It is scored on {', and '.join(scored)}."
    else:
        warnings.append("No valid or test split is used, so it gets no scores.")
    if scored and not has_valid and len({run.recipe.method.name for run in plan}) > 1:
        warnings.append(
            "No valid split is used, so no model will be chosen among the methods. To have one "
            "chosen, make splits first."
        )
    if (need_gb := _disk_need_bytes([run.recipe for run in plan]) / 1e9) >= _NOTABLE_GB:
        summary += f" It needs up to {need_gb:,.0f} GB of disk."
        existing = next(folder for folder in (home(), *home().parents) if folder.exists())
        if need_gb > (free_gb := shutil.disk_usage(existing).free / 1e9):
            warnings.append(f"Only {free_gb:,.0f} GB of disk are free. Free more, or sweep less.")
    return Briefing(summary, warnings)


def describe_device(compute: Compute) -> str:
    """Name where a job will run, as in "CPU, in 2 processes"."""
    if compute.launcher == "slurm":
        return "a Slurm cluster"
    name = available_devices()[scoring_device(compute.device)]
    return f"{name}, in {compute.processes} processes" if compute.processes > 1 else name


def _size(corpus: Corpus, split: str) -> str:
    return counted(len(corpus.split(split).clips), f"{split} clip")


def _disk_need_bytes(recipes: Sequence[Recipe]) -> int:
    """Return a bound for the models of these runs, and the checkpoints of those in progress."""
    sizes = [_model_bytes(recipe) for recipe in recipes]
    compute = recipes[0].compute
    at_once = (
        compute.slurm.parallel_runs
        if compute.launcher == "slurm"
        else compute.most_at_once(scoring_device(compute.device))
    )
    return sum(sizes) + min(at_once, len(sizes)) * _CHECKPOINT_MODELS * max(sizes)


def _model_bytes(recipe: Recipe) -> int:
    if getattr(recipe, "lora_rank", 0):
        return _OWN_MODEL_BYTES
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
