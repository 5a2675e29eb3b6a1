"""Figures as PDF, SVG and PNG, and a page as PDF.

Kaleido, Plotly's exporter, draws them in a browser. It is never let fetch MathJax, so it works
offline.
"""

import asyncio
import base64
import io
import textwrap
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from fairtone.errors import InputError
from fairtone.report.style import literal

FIGURE_SUFFIXES = (".pdf", ".svg", ".png")
MARK = "Written by Fairtone"
"""It stands at one end of every report, which another may then replace."""

# Scaled to a column of 3.4 inches, these give letters of 7 points.
COLUMN_INCHES, COLUMN_PX, FONT_PX = 3.4, 520, 15
_PAGE_PX = 900
_PNG_SCALE = 4
_NOTE_CHARS, _NOTE_LINE_PX, _AXIS_PX = 84, 15, 65
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star", "cross")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot", "2px,8px", "14px,3px")
_PATTERNS = ("", "/", ".", "x", "\\", "-", "|", "+")


def check_browser() -> None:
    """Raise an `InputError` that says what to install, if there is no browser to draw in."""
    from choreographer.browsers import Chromium

    if not Chromium.find_browser(skip_local=False):
        raise InputError(
            "PDF, SVG and PNG are drawn by a browser, and none was found. Install Chrome, "
            "Chromium or Edge, or run 'plotly_get_chrome'. HTML, LaTeX and Markdown need none."
        )


def figure_file(figure: go.Figure, suffix: str, notes: Sequence[str] = ()) -> bytes:
    """Draw a figure for one column of a paper, with ``notes`` in small print below it."""
    printed = for_print(figure, COLUMN_PX)
    lines = [line for note in notes for line in textwrap.wrap(note, _NOTE_CHARS)]
    if lines:
        notes_px = _NOTE_LINE_PX * len(lines) + 10
        # A title is the one text that can be placed against the whole picture's edge.
        title = {"text": "<br>".join(map(literal, lines)), "font_size": 11, "x": 0.02}
        height_px = printed.layout.height + notes_px
        axis_px = max(printed.layout.margin.b or 0, _AXIS_PX)
        printed.update_layout(
            height=height_px,
            margin_b=axis_px + notes_px,
            title=title | {"y": (notes_px - _NOTE_LINE_PX) / height_px, "yanchor": "top"},
        )
    options = {"format": suffix[1:], "scale": _PNG_SCALE if suffix == ".png" else 1}
    content = _in_browser(lambda browser: browser.calc_fig(printed, opts=options))
    if suffix == ".png":
        return _sized_png(content)
    return content + f"<!-- {MARK} -->".encode() if suffix == ".svg" else content


def page_pdf(figures: Sequence[go.Figure], page: Callable[[list[str]], str]) -> bytes:
    """Print the HTML that ``page`` makes from the figures, which it is given as SVG."""

    async def draw(browser: Any) -> bytes:
        drawn = [
            await browser.calc_fig(for_print(figure, _PAGE_PX), opts={"format": "svg"})
            for figure in figures
        ]
        tab = await browser.create_tab("")
        content = {"frameId": tab.target_id, "html": page([svg.decode() for svg in drawn])}
        await tab.send_command("Page.setDocumentContent", content)
        reply = await tab.send_command("Page.printToPDF", {"preferCSSPageSize": True})
        return _marked_pdf(base64.b64decode(reply["result"]["data"]))

    return _in_browser(draw)


def for_print(figure: go.Figure, width_px: int) -> go.Figure:
    """Return a copy in black on white, whose legend can be read without its colours."""
    printed = go.Figure(figure).update_layout(
        template="plotly_white", width=width_px, font={"size": FONT_PX, "color": "black"}
    )
    if printed.layout.showlegend is False:
        return printed
    scatters = [trace for trace in printed.data if trace.type in ("scatter", "scattergl")]
    points = [trace for trace in scatters if "markers" in (trace.mode or "markers")]
    lines = [trace for trace in scatters if "lines" in (trace.mode or "lines")]
    _vary_with_color(points, "marker.symbol", _SYMBOLS)
    _vary_with_color([trace for trace in lines if trace.type == "scatter"], "line.dash", _DASHES)
    _vary_with_color(
        list(printed.select_traces({"type": "bar"})), "marker.pattern.shape", _PATTERNS
    )
    return printed


def _vary_with_color(traces: list[Any], style: str, values: Sequence[str]) -> None:
    """Give each colour in the legend a style, unless that style already means something."""
    named = [trace for trace in traces if trace.name and trace.showlegend is not False]
    if any(trace[style] is not None for trace in named):
        return
    colors = dict.fromkeys(_color(trace) for trace in named if _color(trace))
    styles = dict(zip(colors, cycle(values)))
    for trace in traces:
        if trace[style] is None and (color := _color(trace)) in styles:
            trace[style] = styles[color]


def _color(trace: Any) -> str:
    colors = trace.marker.color, trace.line.color if "line" in trace else None
    return next((color for color in colors if isinstance(color, str)), "")


def _marked_pdf(content: bytes) -> bytes:
    """A comment before the last pointer moves nothing that the file points to."""
    body, pointer, end = content.rpartition(b"startxref")
    return body + f"% {MARK}\n".encode() + pointer + end


def _sized_png(content: bytes) -> bytes:
    """State the picture's size on paper, and who wrote it."""
    from PIL import Image, PngImagePlugin

    image, sized = Image.open(io.BytesIO(content)), io.BytesIO()
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", MARK)
    image.save(sized, "PNG", pnginfo=notes, dpi=(image.width / COLUMN_INCHES,) * 2)
    return sized.getvalue()


def _in_browser(draw: Callable[[Any], Awaitable[bytes]]) -> bytes:
    from choreographer.errors import BrowserFailedError, ChromeNotFoundError
    from kaleido import Kaleido

    async def run() -> bytes:
        async with Kaleido(mathjax=False) as browser:
            return await draw(browser)

    check_browser()
    try:
        # A notebook's own thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, run()).result()
    except (BrowserFailedError, ChromeNotFoundError) as error:
        raise InputError(
            "The browser that draws PDF, SVG and PNG did not start. Set BROWSER_PATH to a "
            "working Chrome or Chromium, or run 'plotly_get_chrome'."
        ) from error
