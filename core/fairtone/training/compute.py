"""The ``[compute]`` table of a recipe: the device, the processes and the cluster."""

from typing import Annotated, Literal

from pydantic import Field

from fairtone.training.settings import Settings

# These go into a shell script, where a second line would be a command.
Line = Annotated[str, Field(pattern=r"^[^\r\n]+$")]


class Slurm(Settings):
    partition: Line | None = None
    account: Line | None = None
    time_limit_min: int = Field(240, ge=3)
    """A run that needs longer is requeued, and resumes from its checkpoint."""
    cpus: int | None = Field(None, gt=0)
    """The number of CPUs for each run. The default is one for each process."""
    memory_gb: int | None = Field(None, gt=0)
    parallel_runs: int = Field(256, gt=0)
    options: tuple[Line, ...] = ()
    """Further sbatch options, as in "qos=high"."""


class Compute(Settings):
    device: Literal["auto", "cuda", "mps", "cpu"] = "auto"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    processes: int = Field(1, gt=0)
    """The number of processes that share each batch. Each uses one GPU."""
    threads: int | None = Field(None, gt=0)
    checkpoint_every_s: float = Field(60, ge=0)
    queue: bool = True
    """Whether to wait until no other job has the device."""
    launcher: Literal["local", "slurm"] = "local"
    slurm: Slurm = Slurm()
