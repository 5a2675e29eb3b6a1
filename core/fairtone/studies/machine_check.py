"""Whether a machine's GPU gives the CPU's results, trains and resumes, and how fast it is."""

import time
from functools import partial

import numpy as np
import torch

from fairtone import frontends
from fairtone.corpus.library import demo_clips
from fairtone.frontends.timing import best_times_s
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import load_audio
from fairtone.io.runs import CHECKPOINT_FILE
from fairtone.jobs import control
from fairtone.jobs.job import Job
from fairtone.jobs.status import job_status
from fairtone.jobs.training import Request, create_training
from fairtone.models.folders import DEFAULT_MODEL
from fairtone.models.transcription.transcriber import read_transcriber

MAX_DIFFERENCE = 0.01
"""Of the largest value. A GPU's convolutions keep about three digits by default."""
_JOB_SETTINGS = (
    *("name=gpu-check", "steps=60", "batch_size=4", "frames=50", "synthetic={}"),
    *("method.name=ncal2", 'method.by=["gender"]'),
    *("compute.queue=false", "compute.checkpoint_every_s=0"),
)
_BATCH_SHAPE = (8, 5 * SAMPLE_RATE_HZ)


@torch.no_grad()
def differences_from_cpu(device: str) -> dict[str, float]:
    """Return how far each front-end's and two transcribers' outputs are from the CPU's."""
    audio = load_audio(next(iter(demo_clips().values())).audio)
    samples, outputs = torch.from_numpy(audio.samples)[None], {}
    for name, label in frontends.LABELS.items():
        bank = frontends.create(name)
        expected = bank.energies(samples).sqrt().numpy()
        outputs[label] = (
            expected,
            bank.to(device).energies(samples.to(device)).sqrt().cpu().numpy(),
        )
    for name in DEFAULT_MODEL, "compact-leaf":
        transcriber = read_transcriber(name)
        expected = transcriber.frames(audio).onset
        transcriber.network.to(device)
        outputs[name] = expected, transcriber.frames(audio).onset
    return {
        name: float(np.abs(found - expected).max() / np.abs(expected).max())
        for name, (expected, found) in outputs.items()
    }


def training_problem(device: str) -> str | None:
    """Train a small job, cancel it and resume it. Return what went wrong, if anything did."""
    request = Request("quick", settings=(*_JOB_SETTINGS, f"compute.device={device}"))
    job, lock = create_training(request.plan(), request.command)
    control.detach(job, lock)
    try:
        if _wait(job, until_checkpoint=True):
            control.cancel(job)
            control.detach(job, control.reopen(job))
            _wait(job, until_checkpoint=False)
    except KeyboardInterrupt:
        control.cancel(job)
        raise
    if (status := job_status(job)).state != "done":
        return f"Job {job.id} is {status.state}. {status.error or ''} Its log is {job.log_file}."
    if "Resumed from the checkpoint" not in job.log_tail():
        return f"Job {job.id} did not go on from a checkpoint. Its log is {job.log_file}."
    control.delete(job)
    return None


@torch.no_grad()
def frontend_costs_ms(device: str) -> dict[str, float]:
    """Return the time of a forward pass over eight clips of five seconds, by front-end."""
    audio = 0.1 * torch.randn(_BATCH_SHAPE).to(device)
    jobs = {
        label: partial(frontends.create(name).to(device), audio)
        for name, label in frontends.LABELS.items()
    }
    return {label: 1000 * s for label, s in best_times_s(jobs, torch.device(device)).items()}


def _wait(job: Job, *, until_checkpoint: bool) -> bool:
    """Return whether the job is still going."""
    while job_status(job).is_active:
        if until_checkpoint and (job.runs[0].folder / CHECKPOINT_FILE).exists():
            return True
        time.sleep(0.02)
    return False
