"""The training loop of every task. It can stop at any time, and resume from a checkpoint."""

import math
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.runs import CHECKPOINT_FILE, Run
from fairtone.training.checkpoints import read_checkpoint, write_checkpoint
from fairtone.training.history import History
from fairtone.training.trainer import Trainer, example_rng

_CURVE_POINTS = 200
_REPORT_EVERY_S = 1.0
_PREFETCHED_BATCHES = 3


class Loop:
    def __init__(self, trainer: Trainer[Any], run: Run) -> None:
        self.trainer, self.run, self.history = trainer, run, History()
        self._checkpoint = run.folder / CHECKPOINT_FILE
        if self._checkpoint.exists():
            self._restore()
        self._first_step = self.history.step
        self._started_s = self._saved_s = time.monotonic()
        self._reported_s = -math.inf

    def train(self) -> History:
        """Take the remaining steps, and leave the model with the weights that the recipe keeps."""
        trainer, history = self.trainer, self.history
        interval = trainer.recipe.validation_interval(trainer.step_count)
        while history.step < trainer.step_count:
            last = min((history.step // interval + 1) * interval, trainer.step_count)
            batches = _prefetched(trainer, range(history.step + 1, last + 1))
            while history.step < last:
                self._step(batches, last)
                if history.step == last:
                    self._validate()
                self._save_and_report(is_due=history.step == last)
        if history.best_weights:
            trainer.model.load_state_dict(history.best_weights)
        return history

    def _step(self, batches: Iterator[Any], validation_step: int) -> None:
        trainer, history, device = self.trainer, self.history, self.trainer.device
        started_s = time.perf_counter()
        batch = next(batches)
        audio_s = float(batch.lengths.sum()) * device.processes / SAMPLE_RATE_HZ
        batch = device.put(batch)
        history.waiting_s += time.perf_counter() - started_s

        step = history.step + 1
        # Seeding each step anew leaves no random state for a checkpoint to hold.
        first_index = device.batch_indices(trainer.recipe.batch_size)[0]
        torch.manual_seed(int(example_rng(trainer.recipe.seed, step, first_index).integers(2**63)))
        trainer.model.train()
        losses = trainer.step(batch, step)
        totals = device.total(torch.stack([loss.float() for loss in losses.values()])).tolist()

        history.step = step
        is_point = (
            step == validation_step or step % math.ceil(trainer.step_count / _CURVE_POINTS) == 0
        )
        history.add_losses(dict(zip(losses, totals, strict=True)), ends_point=is_point)
        history.audio_s += audio_s
        history.training_s += time.perf_counter() - started_s

    def _validate(self) -> None:
        trainer, history = self.trainer, self.history
        trainer.device.sync_batch_norm(trainer.model)
        trainer.model.eval()
        scores = trainer.validate(history.step)
        history.add("valid", scores)
        if trainer.recipe.keep == "best":
            history.keep_if_best(scores[trainer.lead_score], trainer.model)
        if trainer.device.is_main:
            self.run.log(f"Step {history.step} of {trainer.step_count}: {history.latest()}")

    def _save_and_report(self, *, is_due: bool) -> None:
        """Write a checkpoint and a progress report, if each is due."""
        trainer, history, now_s = self.trainer, self.history, time.monotonic()
        if not trainer.device.is_main:
            return
        if is_due or now_s - self._saved_s >= trainer.recipe.compute.checkpoint_every_s:
            self._save()
            self._saved_s = time.monotonic()
        if is_due or now_s - self._reported_s >= _REPORT_EVERY_S:
            step_s = (now_s - self._started_s) / (history.step - self._first_step)
            left_s = round(step_s * (trainer.step_count - history.step), 1)
            self.run.report("training", step=history.step, steps=trainer.step_count, left_s=left_s)
            if history.points:
                self.run.write_table("curves", history.curves)
            self._reported_s = now_s

    def _save(self) -> None:
        trainer = self.trainer
        state = {
            "model": trainer.model.state_dict(),
            "optimizers": {name: part.state_dict() for name, part in trainer.optimizers.items()},
            "schedulers": {name: part.state_dict() for name, part in trainer.schedulers.items()},
            "memory": trainer.extra_state,
            "history": vars(self.history),
        }
        write_checkpoint(self._checkpoint, state)

    def _restore(self) -> None:
        trainer, state = self.trainer, read_checkpoint(self._checkpoint)
        trainer.model.load_state_dict(state["model"])
        for name, optimizer in trainer.optimizers.items():
            optimizer.load_state_dict(state["optimizers"][name])
        for name, scheduler in trainer.schedulers.items():
            scheduler.load_state_dict(state["schedulers"][name])
        trainer.extra_state.update(state["memory"])
        self.history = History(**state["history"])
        if trainer.device.is_main:
            self.run.log(f"Resumed from the checkpoint of step {self.history.step}.")


def _prefetched(trainer: Trainer[Any], steps: range) -> Iterator[Any]:
    """Yield these steps' batches, loading the next few in a thread while the device works."""
    batch_indices = trainer.device.batch_indices(trainer.recipe.batch_size)
    with ThreadPoolExecutor(1) as executor:
        coming = deque(
            executor.submit(trainer.load_batch, step, batch_indices)
            for step in steps[:_PREFETCHED_BATCHES]
        )
        for step in steps:
            if step + _PREFETCHED_BATCHES in steps:
                coming.append(
                    executor.submit(trainer.load_batch, step + _PREFETCHED_BATCHES, batch_indices)
                )
            yield coming.popleft().result()
