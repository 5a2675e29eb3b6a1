"""Where a recipe runs."""

from typing import Annotated, Literal

from pydantic import Field

from fairtone.training.settings import Settings

# These go into a shell script, where a second line would be a command.
Line = Annotated[str, Field(pattern=r"^[^\r\n]+$")]


class Slurm(Settings):
    partition: Line | None = None
    account: Line | None = None
    time_limit_min: int = Field(240, ge=3)
    """A run that needs longer goes back into the queue, and then on from its checkpoint."""
    cpus: int | None = Field(None, gt=0)
    """For each run. One a process by default."""
    memory_gb: int | None = Field(None, gt=0)
    parallel_runs: int = Field(256, gt=0)
    options: tuple[Line, ...] = ()
    """Further sbatch options, as in "qos=high"."""


class Compute(Settings):
    device: Literal["auto", "cuda", "mps", "cpu"] = "auto"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    processes: int = Field(1, gt=0)
    """They share each batch, one to a GPU."""
    threads: int | None = Field(None, gt=0)
    checkpoint_every_s: float = Field(60, ge=0)
    queue: bool = True
    """Whether to wait until no other job has the device."""
    launcher: Literal["local", "slurm"] = "local"
    slurm: Slurm = Slurm()
