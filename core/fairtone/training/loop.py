"""The one training loop. Stopped at any moment, it goes on from its last checkpoint."""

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
from fairtone.training.task import Task, slot_rng

_CURVE_POINTS = 200
_REPORT_EVERY_S = 1.0
_BATCHES_AHEAD = 3


class Loop:
    def __init__(self, task: Task[Any], run: Run) -> None:
        self.task, self.run, self.history = task, run, History()
        self._checkpoint = run.folder / CHECKPOINT_FILE
        if self._checkpoint.exists():
            self._restore()
        self._first_step = self.history.step
        self._started_s = self._saved_s = time.monotonic()
        self._reported_s = -math.inf

    def train(self) -> History:
        """Take the remaining steps, and leave the task with the weights that the recipe keeps."""
        task, history = self.task, self.history
        interval = task.recipe.validation_interval(task.step_count)
        while history.step < task.step_count:
            last = min((history.step // interval + 1) * interval, task.step_count)
            batches = _drawn_ahead(task, range(history.step + 1, last + 1))
            while history.step < last:
                self._step(batches, last)
                if history.step == last:
                    self._validate()
                self._keep_up(is_due=history.step == last)
        if history.best_weights:
            task.model.load_state_dict(history.best_weights)
        return history

    def _step(self, batches: Iterator[Any], validation_step: int) -> None:
        task, history, device = self.task, self.history, self.task.device
        started_s = time.perf_counter()
        batch = next(batches)
        audio_s = float(batch.lengths.sum()) * device.processes / SAMPLE_RATE_HZ
        batch = device.put(batch)
        history.waiting_s += time.perf_counter() - started_s

        step = history.step + 1
        # Seeding each step anew leaves no random state for a checkpoint to hold.
        first_slot = device.slots(task.recipe.batch_size)[0]
        torch.manual_seed(int(slot_rng(task.recipe.seed, step, first_slot).integers(2**63)))
        task.model.train()
        losses = task.step(batch, step)
        totals = device.total(torch.stack([loss.float() for loss in losses.values()])).tolist()

        history.step = step
        is_point = (
            step == validation_step or step % math.ceil(task.step_count / _CURVE_POINTS) == 0
        )
        history.add_losses(dict(zip(losses, totals, strict=True)), ends_point=is_point)
        history.audio_s += audio_s
        history.training_s += time.perf_counter() - started_s

    def _validate(self) -> None:
        task, history = self.task, self.history
        task.device.share_statistics(task.model)
        task.model.eval()
        scores = task.validate(history.step)
        history.add("valid", scores)
        if task.recipe.keep == "best":
            history.keep_if_best(scores[task.lead_score], task.model)
        if task.device.is_main:
            self.run.log(f"Step {history.step} of {task.step_count}: {history.latest()}")

    def _keep_up(self, *, is_due: bool) -> None:
        """Write a checkpoint and the progress, each when its time has come."""
        task, history, now_s = self.task, self.history, time.monotonic()
        if not task.device.is_main:
            return
        if is_due or now_s - self._saved_s >= task.recipe.compute.checkpoint_every_s:
            self._save()
            self._saved_s = time.monotonic()
        if is_due or now_s - self._reported_s >= _REPORT_EVERY_S:
            step_s = (now_s - self._started_s) / (history.step - self._first_step)
            left_s = round(step_s * (task.step_count - history.step), 1)
            self.run.report("training", step=history.step, steps=task.step_count, left_s=left_s)
            if history.points:
                self.run.write_table("curves", history.curves)
            self._reported_s = now_s

    def _save(self) -> None:
        task = self.task
        state = {
            "model": task.model.state_dict(),
            "optimizers": {name: part.state_dict() for name, part in task.optimizers.items()},
            "schedulers": {name: part.state_dict() for name, part in task.schedulers.items()},
            "memory": task.memory,
            "history": vars(self.history),
        }
        write_checkpoint(self._checkpoint, state)

    def _restore(self) -> None:
        task, state = self.task, read_checkpoint(self._checkpoint)
        task.model.load_state_dict(state["model"])
        for name, optimizer in task.optimizers.items():
            optimizer.load_state_dict(state["optimizers"][name])
        for name, scheduler in task.schedulers.items():
            scheduler.load_state_dict(state["schedulers"][name])
        task.memory.update(state["memory"])
        self.history = History(**state["history"])
        if task.device.is_main:
            self.run.log(f"Resumed from the checkpoint of step {self.history.step}.")


def _drawn_ahead(task: Task[Any], steps: range) -> Iterator[Any]:
    """Draw batches in a thread while the device works. Drawing only reads and sets labels."""
    slots = task.device.slots(task.recipe.batch_size)
    with ThreadPoolExecutor(1) as drawer:
        coming = deque(drawer.submit(task.draw, step, slots) for step in steps[:_BATCHES_AHEAD])
        for step in steps:
            if step + _BATCHES_AHEAD in steps:
                coming.append(drawer.submit(task.draw, step + _BATCHES_AHEAD, slots))
            yield coming.popleft().result()
