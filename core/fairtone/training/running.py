"""One run from its recipe to its results: the data, the loop, the final model and its scores."""

import platform
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pkgutil import resolve_name
from typing import Any

import pandas as pd
import torch

from fairtone.corpus.cache import CachedCorpus, cached_corpus
from fairtone.corpus.manifest import Clip
from fairtone.errors import InputError
from fairtone.io.files import remove_partial_files
from fairtone.io.runs import CHECKPOINT_FILE, RECIPE_FILE, Run, now
from fairtone.models.folders import find_model, read_training_record, write_training_record
from fairtone.training.collapse import MIN_STEPS, ignores_input
from fairtone.training.device import Device
from fairtone.training.loop import Loop
from fairtone.training.recipes import Recipe, Split, make_recipe
from fairtone.training.trainer import Splits, Trainer

_LIBRARIES = ("fairtone", "torch", "accelerate", "transformers", "numpy", "scipy", "av")
_REPORT_EVERY_CLIPS = 25


def train_run(run: Run) -> None:
    """Train or resume a run in this process. With several processes, each one calls this."""
    if run.is_finished:
        return
    recipe = make_recipe(run.recipe, str(run.folder / RECIPE_FILE))
    device = Device(recipe.compute)
    if device.is_main:
        remove_partial_files(run.folder)
        run.report("preparing")
    corpora = cache_corpora(recipe, run if device.is_main else None)
    if device.is_main:
        _record_start(run, recipe, corpora, device)
    # Gradients of unlikely classes underflow, and CPUs are very slow at such numbers.
    torch.set_flush_denormal(True)
    try:
        torch.manual_seed(recipe.seed)
        data = Splits(_split(recipe, corpora, "train"), _split(recipe, corpora, "valid"))
        trainer = resolve_name(recipe.trainer_class)(recipe, data, device)
        loop = Loop(trainer, run)
        device.wait_for_all()
        history = loop.train()
        if device.is_main:
            run.report("scoring", step=history.step, steps=trainer.step_count)
            run.write_table("curves", history.curves)
            run.update(speed=history.speed, kept_step=history.best_step or history.step)
            _finish(run, trainer, corpora, history.step)
    finally:
        torch.set_flush_denormal(False)


def cache_corpora(recipe: Recipe, run: Run | None = None) -> list[CachedCorpus]:
    """Decode whatever is not cached yet. After this, training needs no audio decoder."""

    def progress(clips: Sequence[Clip]) -> Iterator[Clip]:
        for done, clip in enumerate(clips):
            if run and done % _REPORT_EVERY_CLIPS == 0:
                run.report("decoding", clip=done, clips=len(clips))
            yield clip

    corpora = recipe.read_corpora()
    recipe.check(corpora)
    cached, counts = [], Counter[str]()
    for corpus in corpora:
        part = cached_corpus(corpus, progress)
        counts[part.name] += 1
        if counts[part.name] > 1:
            part = replace(part, name=f"{part.name} {counts[part.name]}")
        cached.append(part)
    return cached


def _split(recipe: Recipe, corpora: list[CachedCorpus], split: Split) -> dict[int, CachedCorpus]:
    return {
        number: cached.subset(entry.is_used(cached.corpus, split))
        for number, (entry, cached) in enumerate(zip(recipe.corpora, corpora, strict=True))
        if split in entry.splits and split in cached.corpus.splits
    }


def _record_start(run: Run, recipe: Recipe, corpora: list[CachedCorpus], device: Device) -> None:
    data = {
        cached.name: {
            "fingerprint": cached.fingerprint,
            "clips": len(cached.examples),
            "is_synthetic": cached.corpus.is_synthetic,
            "is_model_labelled": bool(cached.corpus.model_labelled_clips),
        }
        for cached in corpora
    }
    # Corpora are matched by position, since a corpus may have been renamed in the library.
    for before, name in zip(run.record.get("data", {}).values(), data, strict=False):
        if before["fingerprint"] != data[name]["fingerprint"]:
            raise InputError(
                f"The corpus '{name}' has changed since this run started. "
                "Put it back as it was, or start a new run."
            )
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    where = {
        "type": device.torch.type,
        "name": device.name,
        "precision": device.precision,
        "processes": device.processes,
        "threads": torch.get_num_threads(),
    }
    run.update(data=data, versions=versions, device=where)
    processes = f", in {device.processes} processes" if device.processes > 1 else ""
    run.log(f"Training '{recipe.name}' on {device.name} in {device.precision}{processes}.")


def _finish(run: Run, trainer: Trainer[Any], corpora: list[CachedCorpus], step: int) -> None:
    recipe = trainer.recipe
    trainer.model.eval()
    torch.manual_seed(recipe.seed)
    trainer.save(run.folder)
    start = None
    if recipe.init and not recipe.starts_from_hub:
        start = read_training_record(find_model(recipe.init, recipe.task))
    trained = trainer.data.train.values() if trainer.step_count else ()
    recordings = [clip.audio for part in trained for clip in part.corpus.clips]
    trained_on = write_training_record(run.folder, recordings, start)

    tables, remarks = defaultdict(list), [*trainer.remarks, *_record_collapse(run, trainer, step)]
    for split in ("valid", "test"):
        for part in _split(recipe, corpora, split).values():
            if seen := trained_on.count(clip.audio for clip in part.corpus.clips):
                remarks.append(
                    f"The model was trained on {seen} of the {split} clips of {part.name}, "
                    "which flatters its scores."
                )
            for name, table in trainer.evaluate(part).items():
                if name == "results":
                    placed = _with_attributes(table, part)
                else:
                    # One kind of error is called 'split', as the column that is added here is.
                    placed = table.rename(columns={"split": "own split"})
                tables[name].append(placed.assign(corpus=part.name, split=split))
    for name, parts in tables.items():
        if filled := [part for part in parts if len(part)]:
            run.write_table(name, pd.concat(filled, ignore_index=True))
    for remark in remarks:
        run.log(remark)
    measures = trainer.measure()
    if trainer.augmentation:
        measures["augmentation"] = trainer.augmentation.ranges
    run.report("done", step=step, steps=trainer.step_count, left_s=0)
    run.log("Finished.")
    run.update(measures=measures, remarks=remarks, finished_at=now())
    # With the optimisers' state it is several times the model's size, and nothing can resume now.
    (run.folder / CHECKPOINT_FILE).unlink(missing_ok=True)


def _record_collapse(run: Run, trainer: Trainer[Any], step: int) -> list[str]:
    """Mark a run whose final model is of no use, and return what to say of it."""
    ending = f"{run.id} collapsed."
    if is_stopped := step < trainer.step_count:
        ending = f"{run.id} collapsed, and was stopped at step {step:,} of {trainer.step_count:,}."
    if trainer.step_count >= MIN_STEPS and ignores_input(trainer):
        run.update(collapsed={"step": step})
        return [
            f"{ending} On its own train clips, its model scores next to nothing or always gives "
            "the same answer. Try a lower learning_rate or method.strength, or more steps."
        ]
    return [f"{ending} Its model is the best one from before that."] if is_stopped else []


def _with_attributes(scores: pd.DataFrame, part: CachedCorpus) -> pd.DataFrame:
    taken = {"notes", "f0", *scores.columns} - {"audio"}
    return part.rows[[name for name in part.rows if name not in taken]].merge(scores, on="audio")
