"""Options that several commands take."""

import os
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from fairtone.errors import InputError, suggest
from fairtone.frontends import LABELS
from fairtone.models.devices import DEVICE_VARIABLE
from fairtone.wording import split_at_commas


def option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def _checked_report(path: Path | None) -> Path | None:
    if path:
        from fairtone.report.document import check_report

        check_report(path)
    return path


AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Report = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        callback=_checked_report,
        help="Also write a report: .html or .pdf for all of it, .tex or .md for its tables, "
        ".svg or .png for its main figure.",
    ),
]
Manifest = Annotated[
    Path, typer.Argument(metavar="MANIFEST", help="A manifest, or the folder that holds one.")
]
Groups = Annotated[
    list[str],
    option(
        "COL[,COL]",
        "Column to group by; several for intersections. For numbers, age:3 makes three "
        "bins and age:18/40/60 cuts at those edges.",
    ),
]
Split = Annotated[str, option("S", "train, valid, test or all.")]
Model = Annotated[str, option("M", "A model's name or folder.")]
FrontendNames = Annotated[
    list[str] | None,
    option("NAME", f"Repeat it for several; by default {', '.join(LABELS)}."),
]
Matched = Annotated[
    bool, typer.Option("--matched", help="Give every front-end 40 bands over one range.")
]


def frontend_names(given: list[str] | None) -> list[str]:
    """Return them once each, in the usual order, which starts with mel."""
    names = [name.lower() for name in split_commas(given or LABELS)]
    for name in names:
        if name not in LABELS:
            raise InputError(f"There is no front-end named '{name}'. {suggest(name, LABELS)}")
    return [name for name in LABELS if name in names]


def split_commas(values: Iterable[str]) -> list[str]:
    return [name.strip() for value in values for name in split_at_commas(value)]


class DeviceName(StrEnum):
    auto = "auto"
    cuda = "cuda"
    mps = "mps"
    cpu = "cpu"


def _use_device(device: DeviceName | None) -> DeviceName | None:
    if device:
        os.environ[DEVICE_VARIABLE] = device.value
    return device


Device = Annotated[
    DeviceName | None,
    typer.Option(
        callback=_use_device,
        case_sensitive=False,
        help="Where models run. By default on a CUDA GPU, if there is one.",
    ),
]
