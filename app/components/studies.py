"""A study's findings, as Cultures and Trade-offs both show them."""

from collections.abc import Collection, Sequence

from components.address import chosen_all
from components.common import show_confounds, show_small_print, warn
from components.page_parts import show_parts
from fairtone.report import Part
from fairtone.studies import CONFOUNDS, Caveat


def warn_if_absent(key: str, names: Collection[str]) -> None:
    """A link may name a study that is not here, and the one shown must not pass for it."""
    warn(
        [
            f"There are no results of '{name}' here, so another study is shown."
            for name in chosen_all(key)[:1]
            if name not in names
        ]
    )


def show_findings(
    parts: Sequence[Part], caveats: Sequence[Caveat], stem: str, *notes: str
) -> None:
    """Show a finding and its figure, then the confounds, the tables and the small print."""
    warn([caveat.text for caveat in caveats if caveat.is_serious])
    show_parts(parts[:2], stem)
    show_confounds(" ".join(caveat.text for caveat in caveats if caveat.code == CONFOUNDS))
    show_parts(parts[2:], stem)
    rest = [one.text for one in caveats if not one.is_serious and one.code != CONFOUNDS]
    show_small_print([*rest, *notes])
