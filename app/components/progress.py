"""A progress bar for any loop."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import streamlit as st

_REDRAW_S = 0.2

Item = TypeVar("Item")


def progress_bar(action: str) -> Callable[[Sequence[Item]], Iterator[Item]]:
    """Return a wrapper for a loop. The bar appears only if the loop is slow enough to need one."""

    def track(items: Sequence[Item]) -> Iterator[Item]:
        place, drawn_s = st.empty(), time.monotonic()
        for done, item in enumerate(items):
            if time.monotonic() - drawn_s > _REDRAW_S:
                place.progress(done / len(items), f"{action} {done + 1:,} of {len(items):,}")
                drawn_s = time.monotonic()
            yield item
        place.empty()

    return track
