"""What carries between pages: the model, the metric and the groups, and going to another page."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from components.common import explain
from fairtone.models import model_folders
from fairtone.tasks import NOTES

_GROUPS, _WANTED = "chosen_groups", "wanted_page"


def pick_model() -> str:
    return st.selectbox("Model", model_folders(), key="model", bind="query-params")


def choose_model(name: str, task: str = NOTES) -> None:
    st.session_state[model_key(task)] = name


def model_key(task: str) -> str:
    return "model" if task == NOTES else f"model_{task}"


def pick_metric(metrics: Sequence[str], key: str, default: str | None = None, **more: Any) -> str:
    """A pick lasts for as long as the metrics on offer do."""
    key = metric_key(key, metrics)
    st.session_state.setdefault(key, default or metrics[0])
    return st.selectbox(
        "Metric", metrics, key=key, bind="query-params", help=explain(*metrics), **more
    )


def metric_key(key: str, metrics: Sequence[str]) -> str:
    return "_".join([key, *metrics])


def pick_grouping(
    options: Sequence[str], key: str, default: str | None = None, **more: Any
) -> str:
    """Offer one column to group by. ``more`` goes to `st.selectbox`."""
    state = st.session_state
    _read_address(key)
    state[key] = next(iter(chosen_groups(options)), default or options[0])
    return st.selectbox(
        "Group by",
        options,
        key=key,
        bind="query-params",
        on_change=lambda: choose_groups([state[key]]),
        **more,
    )


def pick_groupings(options: Sequence[str], key: str, default: Sequence[str] = ()) -> list[str]:
    """Offer any number of columns to cross."""
    state = st.session_state
    _read_address(key)
    is_emptied = state.get(_GROUPS) == []
    state[key] = [] if is_emptied else chosen_groups(options) or list(default or options[:1])
    return st.multiselect(
        "Group by",
        options,
        key=key,
        on_change=lambda: choose_groups(state[key]),
        bind="query-params",
        placeholder="No groups",
        help="Choose two to cross them. A column of many numbers comes in bins: age:3 is three.",
    )


def choose_groups(columns: Sequence[str]) -> None:
    st.session_state[_GROUPS] = list(columns)


def chosen_groups(options: Sequence[str]) -> list[str]:
    """Return those of the columns last chosen, on any page, that are on offer here."""
    return [column for column in st.session_state.get(_GROUPS, ()) if column in options]


def go_to(page: str) -> None:
    """The switch waits for the next whole run, since a timed fragment can lose it halfway."""
    st.session_state[_WANTED] = page
    st.rerun(scope="app")


def offer_page(label: str, page: str, icon: str, prepare: Callable[[], object]) -> None:
    """Show a button for a timed fragment, which may rerun before it gets to read the click."""

    def remember() -> None:
        prepare()
        st.session_state[_WANTED] = page

    if st.button(label, icon=icon, on_click=remember):
        st.rerun(scope="app")


def follow_links() -> None:
    if page := st.session_state.pop(_WANTED, None):
        st.switch_page(f"views/{page}/{page}.py")


def _read_address(key: str) -> None:
    """A new session starts from the groups that a bookmark or a reload names."""
    if _GROUPS not in st.session_state and key in st.query_params:
        choose_groups(list(filter(None, st.query_params.get_all(key))))
