"""The one writer of reports: a list of blocks as HTML, PDF, LaTeX, Markdown, SVG or PNG."""

import html
import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from fairtone.errors import InputError
from fairtone.io.files import check_output, write_file
from fairtone.report import printing
from fairtone.report.blocks import Caveats, Heading
from fairtone.report.markup import (
    latex_list,
    latex_table,
    latex_text,
    markdown_table,
    markdown_text,
    text_cells,
)

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 64rem; margin: 2rem auto;
       padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { border-bottom: 1px solid #ddd; padding: .3rem .9rem; text-align: left }
figure { margin: 0 }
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
# What stands near the start of a file that was written here, and so may be replaced.
_HTML_MARK = b"<!doctype html><html lang"
_MARKS = {
    ".pdf": b"/Producer (Skia/PDF",
    ".svg": b'<svg class="main-svg"',
    ".png": printing.PNG_MARK.encode(),
    ".tex": b"% Written by Fairtone",
    ".md": b"<!-- Written by Fairtone",
}


Block: TypeAlias = Heading | str | Caveats | pd.DataFrame | go.Figure


def write_report(path: str | os.PathLike[str], title: str, blocks: Iterable[Block]) -> None:
    """Write a report, in the format that the file's extension names.

    Parameters
    ----------
    path
        ``.pdf`` gets the whole report, ``.tex`` and ``.md`` its tables, and ``.svg`` and ``.png``
        its first figure, each with the caveats. Any other extension gets it all as HTML.
    title
        The report's first line.
    blocks
        Headings, paragraphs, tables and figures, in order. All text is escaped.

    Raises
    ------
    InputError
        If the file cannot be written, or the format needs a browser and there is none.
    """
    write_file(Path(path), report_file(Path(path).suffix, title, blocks))


def check_report(path: Path) -> None:
    """Refuse a report that cannot be written or would replace other work. Call it first."""
    suffix = path.suffix.lower()
    check_output(path, _MARKS.get(suffix, _HTML_MARK))
    if suffix in printing.FIGURE_SUFFIXES:
        printing.check_browser()


def report_file(suffix: str, title: str, blocks: Iterable[Block]) -> bytes:
    """Return what `write_report` writes to a file with this extension."""
    blocks = list(blocks)
    figures = [block for block in blocks if isinstance(block, go.Figure)]
    match suffix.lower():
        case ".pdf":
            return printing.page_pdf(figures, lambda drawn: _page(title, blocks, drawn))
        case ".svg" | ".png" if not figures:
            raise InputError("This report has no figure. Write it as HTML or PDF.")
        case ".svg" | ".png":
            return printing.figure_file(figures[0], suffix.lower(), _caveats(blocks))
        case ".tex":
            return _latex_report(title, blocks).encode()
        case ".md":
            return _markdown_report(title, blocks).encode()
    return html_report(title, blocks).encode()


def html_report(title: str, blocks: Iterable[Block]) -> str:
    """Lay out headings, paragraphs, tables and figures as one page that opens offline."""
    blocks = list(blocks)
    drawn = [
        go.Figure(block)
        .update_layout(template="plotly_white")
        .to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})
        for block in blocks
        if isinstance(block, go.Figure)
    ]
    return _page(title, blocks, drawn, f"<script>{get_plotlyjs()}</script>")


def html_fragment(blocks: list[Block], figures: Iterable[str] = ()) -> str:
    """Lay out blocks with no page around them. ``figures`` has the markup of each figure."""
    drawn, body = iter(figures), []
    for block in blocks:
        if isinstance(block, Heading):
            body.append(f"<h2>{html.escape(block.text)}</h2>")
        elif isinstance(block, str):
            body.append(f"<p>{html.escape(block)}</p>")
        elif isinstance(block, Caveats):
            items = "".join(f"<li>{html.escape(note)}</li>" for note in block.notes)
            body.append(f"<ul>{items}</ul>")
        elif isinstance(block, pd.DataFrame):
            width = "wide" if len(block.columns) > _MAX_NARROW_COLUMNS else None
            body.append(text_cells(block).to_html(index=False, border=0, classes=width))
        else:
            body.append(f"<figure>{next(drawn)}</figure>")
    return "".join(body)


def _page(title: str, blocks: list[Block], figures: list[str], script: str = "") -> str:
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f"<title>{html.escape(title)}</title><style>{_STYLE}</style>{script}</head>"
        f"<body><h1>{html.escape(title)}</h1>{html_fragment(blocks, figures)}"
        f"<footer>{_credit()}.</footer></body></html>"
    )


def _latex_report(title: str, blocks: list[Block]) -> str:
    parts = [f"% {_credit()}: {latex_text(title)}\n% Needs \\usepackage{{booktabs}}.\n"]
    for caption, table in _captioned_tables(title, blocks):
        parts.append(
            f"\\begin{{table}}\n\\centering\n\\caption{{{latex_text(caption)}}}\n"
            f"{latex_table(table)}\\end{{table}}\n"
        )
    return "\n".join([*parts, latex_list(_caveats(blocks))])


def _markdown_report(title: str, blocks: list[Block]) -> str:
    parts = [f"<!-- {_credit()} -->\n# {markdown_text(title)}\n"]
    for caption, table in _captioned_tables(title, blocks):
        parts += [f"## {markdown_text(caption)}\n", markdown_table(table)]
    if caveats := _caveats(blocks):
        parts += ["## Caveats\n", "".join(f"- {markdown_text(note)}\n" for note in caveats)]
    return "\n".join(parts)


def _caveats(blocks: list[Block]) -> list[str]:
    return [note for block in blocks if isinstance(block, Caveats) for note in block.notes]


def _captioned_tables(title: str, blocks: list[Block]) -> list[tuple[str, pd.DataFrame]]:
    """Pair each table with the heading above it."""
    caption, tables = title, []
    for block in blocks:
        if isinstance(block, Heading):
            caption = block.text
        elif isinstance(block, pd.DataFrame):
            tables.append((caption, block))
    if not tables:
        raise InputError("This report has no table. Write it as HTML or PDF.")
    return tables


def _credit() -> str:
    return f"Written by Fairtone {version('fairtone')}"
