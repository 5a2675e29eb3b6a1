"""A report as one HTML file that opens offline."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 64rem; margin: 2rem auto;
       padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { border-bottom: 1px solid #ddd; padding: .3rem .9rem; text-align: left }
"""


@dataclass(frozen=True)
class Heading:
    text: str


Block: TypeAlias = Heading | str | pd.DataFrame | go.Figure


def html_report(title: str, blocks: Iterable[Block]) -> str:
    """Lay out headings, paragraphs, tables and figures. All text is escaped."""
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f"<title>{html.escape(title)}</title><style>{_STYLE}</style>"
        f"<script>{get_plotlyjs()}</script></head>"
        f"<body><h1>{html.escape(title)}</h1>{''.join(map(_render, blocks))}</body></html>"
    )


def _render(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h2>{html.escape(block.text)}</h2>"
    if isinstance(block, str):
        return f"<p>{html.escape(block)}</p>"
    if isinstance(block, pd.DataFrame):
        return block.astype(object).fillna("n/a").to_html(index=False, border=0)
    figure = go.Figure(block).update_layout(template="plotly_white")
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})
