"""The one writer of reports: parts as HTML, PDF, LaTeX, Markdown, SVG or PNG.

A user's text stays text in each. pandas' own LaTeX and Markdown leave some marks unescaped.
"""

import html
import os
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from fairtone.errors import InputError
from fairtone.io.files import check_output, write_file
from fairtone.report import printing
from fairtone.report.blocks import Caption, Caveats, Heading, NamedTable, Part, Plot
from fairtone.report.numbers import MISSING, format_plain

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 64rem; margin: 2rem auto;
       padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { border-bottom: 1px solid #ddd; padding: .3rem .9rem; text-align: left }
figure { margin: 0 }
figcaption { color: #555; font-size: .9em; margin-bottom: 1rem }
footer { color: #666; margin-top: 2rem }
@page { size: A4; margin: 18mm }
@media print {
  body { font-size: 10pt; margin: 0; padding: 0 }
  h2 { break-after: avoid }
  tr, figure { break-inside: avoid }
  figure > svg { width: 100%; height: auto }
  table { font-size: 8pt }
  th, td { padding: 1pt 4pt }
  .wide { font-size: 6pt; overflow-wrap: anywhere }
}
"""
_MAX_NARROW_COLUMNS = 10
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
    | {"−": "$-$", "≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$"}
    | {"♯": r"$\sharp$", "♭": r"$\flat$"}
    | {"λ": r"$\lambda$", "δ": r"$\delta$", "ρ": r"$\rho$", "Δ": r"$\Delta$"}
)
_NUMBER = re.compile(r"[<>]?[+−-]?\d")


def write_report(path: str | os.PathLike[str], title: str, parts: Sequence[Part]) -> None:
    """Write a report, in the format that the file's extension names."""
    check_report(Path(path))
    write_file(Path(path), report_file(Path(path).suffix, title, parts))


def check_report(path: Path) -> None:
    """Refuse a report that cannot be written or would replace other work. Call it first."""
    check_output(path, printing.MARK.encode())
    if path.suffix.lower() in printing.FIGURE_SUFFIXES:
        printing.check_browser()


def report_file(suffix: str, title: str, parts: Sequence[Part]) -> bytes:
    """Return the whole report as HTML or PDF, or else its tables or first figure, with caveats."""
    suffix = suffix.lower()
    plots = [part for part in parts if isinstance(part, Plot)]
    caveats = [note for part in parts if isinstance(part, Caveats) for note in part.notes]
    match suffix:
        case ".pdf":
            figures = [plot.draw() for plot in plots]
            return printing.page_pdf(figures, lambda svgs: _page(title, parts, svgs))
        case ".svg" | ".png" if not plots:
            raise InputError("This report has no figure. Write it as HTML or PDF.")
        case ".svg" | ".png":
            return printing.figure_file(plots[0].draw(), suffix, caveats)
        case ".tex":
            text = _latex_report(title, parts, caveats)
        case ".md":
            text = _markdown_report(title, parts, caveats)
        case _:
            text = _interactive_page(title, parts, plots)
    # A file's name need not be UTF-8.
    return text.encode(errors="backslashreplace")


def html_fragment(parts: Iterable[Part], figures: Iterable[str] = ()) -> str:
    """Lay out parts with no page around them. ``figures`` has the markup of each `Plot`."""
    markups, body = iter(figures), []
    for part in parts:
        match part:
            case Heading(text):
                body.append(_element("h2", text))
            case str():
                body.append(_element("p", part))
            case Caveats(notes) if notes:
                body += ["<ul>", *(_element("li", note) for note in notes), "</ul>"]
            case NamedTable(table):
                width = "wide" if len(table.columns) > _MAX_NARROW_COLUMNS else None
                body.append(_cells(table).to_html(index=False, border=0, classes=width))
            case Plot(_, caption):
                body += ["<figure>", next(markups), _element("figcaption", caption), "</figure>"]
    return "".join(body)


def latex_table(table: pd.DataFrame) -> str:
    """Write a ``tabular`` that needs booktabs, without the table's index."""
    cells = _cells(table)
    alignment = "".join("r" if is_numeric else "l" for is_numeric in _are_numeric(cells))
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in _rows(cells))
    rules = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *rules, r"\end{tabular}", ""])


def latex_list(items: Sequence[str]) -> str:
    lines = [rf"\item {_latex(item)}" for item in items]
    return "\n".join([r"\begin{itemize}", *lines, r"\end{itemize}", ""]) if items else ""


def markdown_table(table: pd.DataFrame) -> str:
    cells = _cells(table)
    rule = "".join("--:|" if is_numeric else "---|" for is_numeric in _are_numeric(cells))
    header, *rows = (f"| {' | '.join(map(_markdown, row))} |" for row in _rows(cells))
    return "\n".join([header, f"|{rule}", *rows, ""])


def _interactive_page(title: str, parts: Sequence[Part], plots: list[Plot]) -> str:
    """The page holds Plotly's script, so that it opens offline."""
    from plotly.offline import get_plotlyjs

    figures = [
        go.Figure(plot.draw())
        .update_layout(template="plotly_white")
        .to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})
        for plot in plots
    ]
    return _page(title, parts, figures, f"<script>{get_plotlyjs()}</script>")


def _page(title: str, parts: Sequence[Part], figures: list[str], script: str = "") -> str:
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f"{_element('title', title)}<style>{_STYLE}</style>{script}</head>"
        f"<body>{_element('h1', title)}{html_fragment(parts, figures)}"
        f"<footer>{_credit()}.</footer></body></html>"
    )


def _latex_report(title: str, parts: Sequence[Part], caveats: list[str]) -> str:
    pieces = [f"% {_credit()}: {_latex(title)}\n% Needs \\usepackage{{booktabs}}.\n"]
    for caption, table in _captioned_tables(title, parts):
        pieces.append(
            f"\\begin{{table}}\n\\centering\n\\caption{{{_latex(caption)}}}\n"
            f"{latex_table(table)}\\end{{table}}\n"
        )
    return "\n".join([*pieces, latex_list(caveats)])


def _markdown_report(title: str, parts: Sequence[Part], caveats: list[str]) -> str:
    pieces = [f"<!-- {_credit()} -->\n# {_markdown(title)}\n"]
    for caption, table in _captioned_tables(title, parts):
        pieces += [f"## {_markdown(caption)}\n", markdown_table(table)]
    if caveats:
        pieces += ["## Caveats\n", "".join(f"- {_markdown(note)}\n" for note in caveats)]
    return "\n".join(pieces)


def _captioned_tables(title: str, parts: Sequence[Part]) -> list[tuple[str, pd.DataFrame]]:
    """Pair each table with the heading above it, and with the small print that follows it."""
    heading, tables = title, []
    for part, following in pairwise([*parts, None]):
        if isinstance(part, Heading):
            heading = part.text
        elif isinstance(part, NamedTable):
            key = following if isinstance(following, Caption) else part.name.replace("-", " ")
            tables.append((f"{heading}: {key}", part.table))
    if not tables:
        raise InputError("This report has no table. Write it as HTML or PDF.")
    return tables


def _credit() -> str:
    return f"{printing.MARK} {version('fairtone')}"


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"


def _latex(text: str) -> str:
    escaped = " ".join(text.split()).translate(_LATEX)
    # LaTeX would join hyphens into a dash.
    return re.sub(r"-(?=-)", "-{}", escaped)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<|$&~])", r"\\\1", " ".join(text.split()))


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    def text(cell: object) -> str:
        if pd.isna(cell) is True:
            return MISSING
        return format_plain(cell) if isinstance(cell, float) else str(cell)

    return table.astype(object).map(text).rename(columns=str)


def _rows(cells: pd.DataFrame) -> list[list[str]]:
    return [list(cells.columns), *cells.to_numpy().tolist()]


def _are_numeric(cells: pd.DataFrame) -> list[bool]:
    """The first column names the rows, even when its names are numbers."""
    return [
        position > 0 and all(cell in (MISSING, "") or _NUMBER.match(cell) for cell in column)
        for position, (_, column) in enumerate(cells.items())
    ]
