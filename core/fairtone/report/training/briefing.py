"""What to know before a run starts: what it learns from, and how far its scores can be trusted."""

from dataclasses import dataclass

from fairtone.corpus.manifest import Corpus
from fairtone.corpus.naming import corpus_name
from fairtone.corpus.split_warnings import leak_warnings
from fairtone.training.compute import Compute
from fairtone.training.recipe import Recipe
from fairtone.wording import counted

_MAX_RATE_FROM_A_MODEL = 0.005


@dataclass(frozen=True)
class Briefing:
    summary: str
    warnings: list[str]


def brief(recipe: Recipe) -> Briefing:
    """Describe a recipe that has passed its checks."""
    learned: list[tuple[str, float]] = []
    scored, warnings = [], []
    for entry, corpus in zip(recipe.corpora, recipe.read_corpora(), strict=True):
        name = corpus_name(corpus.manifest) + (" (synthetic)" if corpus.is_synthetic else "")
        used = [split for split in corpus.splits if split in entry.splits]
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
    if recipe.init and recipe.learning_rate > _MAX_RATE_FROM_A_MODEL:
        warnings.append(
            f"A learning rate of {recipe.learning_rate:g} suits a new model, and can undo what "
            f"{recipe.init} has learned. Try 0.001 or less."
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
        return Briefing(f"{summary} It is scored on {', and '.join(scored)}.", warnings)
    return Briefing(summary, [*warnings, "No valid or test split is used, so it gets no scores."])


def describe_device(compute: Compute) -> str:
    """Name where a job will run, as in "CPU, in 2 processes"."""
    if compute.launcher == "slurm":
        return "a Slurm cluster"
    from fairtone.training.device import available_devices, chosen_device

    name = available_devices()[chosen_device(compute)]
    return f"{name}, in {compute.processes} processes" if compute.processes > 1 else name


def _size(corpus: Corpus, split: str) -> str:
    return counted(len(corpus.split(split).clips), f"{split} clip")
