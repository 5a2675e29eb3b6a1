"""What the commands of the studies share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairtone.cli.output import print_caveats, print_json, print_parts

if TYPE_CHECKING:
    from fairtone.auditing.caveats import Caveat
    from fairtone.report.blocks import Part

Speaker = Annotated[
    str | None,
    typer.Option(
        metavar="COL|clip",
        help="Column that names the speakers; 'clip' if every clip is another person's.",
    ),
]


def print_findings(parts: "Sequence[Part]", caveats: "Sequence[Caveat]") -> None:
    from fairtone.report.studies import with_caveats

    print_parts(with_caveats(parts, caveats))


def print_record(record: dict[str, Any]) -> None:
    """Print JSON, and tell its caveats on standard error too."""
    print_json(record)
    print_caveats([caveat["text"] for caveat in record["caveats"]], as_json=True)
