"""Starting the workers of a data-parallel run, through accelerate's launcher."""

import os
import signal
import sys

from fairtone.jobs.job import Job
from fairtone.jobs.processes import usable_cpus
from fairtone.jobs.worker import start_up


def launch(job: Job) -> None:
    from accelerate.commands.launch import launch_command, launch_command_parser
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    record = job.record
    count = record["processes"]
    threads = max(1, usable_cpus() // count)
    # --multi_gpu only picks the launcher. Processes on the CPU go through it too.
    options = (
        f"--multi_gpu --num_processes {count} --num_machines 1 --gpu_ids all "
        "--main_process_port 0 --mixed_precision no --dynamo_backend no "
        f"--num_cpu_threads_per_process {os.environ.get('OMP_NUM_THREADS') or threads} "
        "--module fairtone.jobs.worker"
    )
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    try:
        launch_command(launch_command_parser().parse_args([*options.split(), *sys.argv[1:]]))
    except SignalException as stop:
        _exit_by_signal(stop.sigval)
    except SystemExit as stop:
        # Newer versions of accelerate report a signal as a shell does.
        if isinstance(stop.code, int) and stop.code > 128:
            _exit_by_signal(stop.code - 128)
        raise
    except ChildFailedError as error:
        # The launcher ends the surviving workers with SIGTERM, so that signal is not the cause.
        codes = [failure.exitcode for failure in error.failures.values()]
        signals = [-code for code in codes if code < 0 and code != -signal.SIGTERM]
        if signals:
            _exit_by_signal(signal.SIGKILL if signal.SIGKILL in signals else signals[0])
        raise SystemExit(1) from error


def _exit_by_signal(number: int) -> None:
    """Exit by the signal that ended a worker, as a single worker would have."""
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


if __name__ == "__main__":
    launch(start_up()[0])
