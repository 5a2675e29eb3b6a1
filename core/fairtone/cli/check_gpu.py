"""``fairtone check-gpu``: try a machine's GPU before days are spent on it."""

import os

import typer

from fairtone.cli.options import AsJson, Device
from fairtone.cli.output import print_json, print_table
from fairtone.errors import InputError
from fairtone.io.progress import tell
from fairtone.models.devices import DEVICE_VARIABLE, available_devices, scoring_device


def check_gpu(device: Device = None, as_json: AsJson = False) -> None:
    """Check that the GPU agrees with the CPU and resumes a job, and time the front-ends."""
    import pandas as pd

    from fairtone.studies import machine_check

    if (kind := scoring_device()) == "cpu" and os.environ.get(DEVICE_VARIABLE) != "cpu":
        raise InputError(
            "Torch finds no CUDA GPU. Check the driver with nvidia-smi, and that torch is not its "
            "CPU build. For an Apple GPU, give --device mps."
        )
    tell(f"Comparing {(name := available_devices()[kind])} with the CPU.")
    differences = machine_check.differences_from_cpu(kind)
    problems = [
        f"{part} differs from the CPU's by {difference:.2g} of its largest value."
        for part, difference in differences.items()
        if not difference <= machine_check.MAX_DIFFERENCE
    ]
    tell("Training a small job, cancelling it and resuming it.")
    problems += filter(None, [machine_check.training_problem(kind)])
    tell("Timing the front-ends on eight clips of five seconds.")
    costs_ms = machine_check.frontend_costs_ms(kind)
    if as_json:
        finite = {part: None if pd.isna(value) else value for part, value in differences.items()}
        print_json(
            {"device": name, "differences": finite, "forward_ms": costs_ms, "problems": problems}
        )
    else:
        table = pd.DataFrame({"Front-end": list(costs_ms), "Forward (ms)": costs_ms.values()})
        print_table(
            table.assign(**{"Against mel": table["Forward (ms)"] / costs_ms["Mel"]}).round(2)
        )
    tell("\n".join(f"Failed: {problem}" for problem in problems) or f"Passed on {name}.")
    raise typer.Exit(1 if problems else 0)
