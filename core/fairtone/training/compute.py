"""Where a recipe runs."""

from typing import Literal

from pydantic import Field

from fairtone.training.settings import Settings


class Slurm(Settings):
    partition: str | None = None
    account: str | None = None
    time_limit_min: int = Field(240, gt=0)


class Compute(Settings):
    device: Literal["auto", "cuda", "mps", "cpu"] = "auto"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    processes: int = Field(1, gt=0)
    """They share each batch, one to a GPU."""
    threads: int | None = Field(None, gt=0)
    checkpoint_every_s: float = Field(60, ge=0)
    launcher: Literal["local", "slurm"] = "local"
    slurm: Slurm = Slurm()
