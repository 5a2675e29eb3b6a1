"""Tables as LaTeX and Markdown, in which a user's text stays text."""

import re
from collections.abc import Sequence

import pandas as pd

from fairtone.report.numbers import MISSING

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, LaTeX would take these for options of the line break before it.
        "[": "{[}",
        "*": "{*}",
    }
    # Fairtone writes these itself, and pdfLaTeX has them only in formulas.
    | {
        mark: f"${formula}$"
        for mark, formula in {
            "−": "-",
            "≤": r"\leq",
            "≥": r"\geq",
            "≈": r"\approx",
            "♯": r"\sharp",
            "♭": r"\flat",
            "λ": r"\lambda",
            "δ": r"\delta",
            "ρ": r"\rho",
            "Δ": r"\Delta",
        }.items()
    }
)
_NUMBER = re.compile(r"[<>]?[+−-]?\d")


def latex_table(table: pd.DataFrame) -> str:
    r"""Write a table as a LaTeX ``tabular``.

    Parameters
    ----------
    table
        The cells. Its index is left out.

    Returns
    -------
    str
        Source that needs ``\usepackage{booktabs}``. Columns of numbers are set to the right.
    """
    cells = text_cells(table)
    alignment = "".join("r" if is_numeric else "l" for is_numeric in _are_numeric(cells))
    header, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in _rows(cells))
    rules = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *rules, r"\end{tabular}", ""])


def latex_list(items: Sequence[str]) -> str:
    lines = [rf"\item {latex_text(item)}" for item in items]
    return "\n".join([r"\begin{itemize}", *lines, r"\end{itemize}", ""]) if items else ""


def markdown_table(table: pd.DataFrame) -> str:
    """Write a table in GitHub's Markdown, without its index."""
    cells = text_cells(table)
    rule = "".join("--:|" if is_numeric else "---|" for is_numeric in _are_numeric(cells))
    header, *rows = (f"| {' | '.join(map(markdown_text, row))} |" for row in _rows(cells))
    return "\n".join([header, f"|{rule}", *rows, ""])


def latex_text(text: str) -> str:
    """Escape text for LaTeX, on one line."""
    escaped = " ".join(text.split()).translate(_LATEX)
    # LaTeX would join hyphens into a dash.
    return re.sub(r"-(?=-)", "-{}", escaped)


def markdown_text(text: str) -> str:
    """Escape text for Markdown, on one line."""
    return re.sub(r"([\\`*_\[\]<|$&~])", r"\\\1", " ".join(text.split()))


def text_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table's cells as every format of a report writes them."""
    return table.astype(object).map(_cell_text).rename(columns=str)


def _cell_text(cell: object) -> str:
    if pd.isna(cell) is True:
        return MISSING
    if isinstance(cell, float):
        return format(cell, ".0f" if abs(cell) >= 1000 else ".4g")
    return str(cell)


def _rows(cells: pd.DataFrame) -> list[list[str]]:
    return [list(cells.columns), *cells.to_numpy().tolist()]


def _are_numeric(cells: pd.DataFrame) -> list[bool]:
    """The first column names the rows, even when its names are numbers."""
    return [
        position > 0 and all(cell in (MISSING, "") or _NUMBER.match(cell) for cell in column)
        for position, (_, column) in enumerate(cells.items())
    ]
