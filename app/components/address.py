"""The address is the state: every choice that decides what a page shows goes through here.

A choice has a key and is held as text, for the session, so it carries to any page that uses the
same key. Each page writes what it shows to the address, from which a reload, Back or a link
restores it. A choice that is not on offer gives way to the default, and is kept for later.
Streamlit's own ``bind`` drops defaults, hidden widgets and most of what a button chooses.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx

Option = TypeVar("Option")
Widget = Callable[..., Any]

_CHOICES, _CHANGED, _KEYS_BY_PAGE = "address_choices", "address_changed", "address_keys"
_VISIT, _WANTED, _LABELS = "address_visit", "wanted_page", "address_labels"
# Streamlit adds a step to the history at each write, so Back would not leave the page, and it may
# write to the step of the page before. So the browser's address is written from here.
_SCRIPT = """<script>
history.pushState = (state, unused, url) => {{
  if (new URL(url, location).pathname !== location.pathname)
    History.prototype.pushState.call(history, state, unused, url);
}};
if (location.pathname.endsWith("/{page}"))
  history.replaceState(null, "", location.pathname + "{query}");
</script>"""


@dataclass
class _Visit:
    """A stay on one page, and the ``place`` of the script that writes its address."""

    page: str
    address: dict[str, list[str]]
    place: DeltaGenerator
    is_first_run: bool

    def write(self) -> None:
        query = urlencode(self.address, doseq=True)
        script = _SCRIPT.format(page=self.page, query=query and f"?{query}")
        self.place.html(script, unsafe_allow_javascript=True)


def pick(
    label: str,
    options: Iterable[Option],
    key: str,
    default: Option | None = None,
    widget: Widget = st.selectbox,
    **more: Any,
) -> Option:
    """Offer one of the options, by default the first. ``more`` goes to the ``widget``."""
    offered = _offered(key, options, more)
    if default is None:
        default = next(iter(offered), None)
    value = next(iter(_on_offer(key, offered)), default)
    start: dict[str, object] = {"default": value}
    if widget is not st.segmented_control:
        start = {"index": offered.index(value) if value in offered else 0}
    return widget(label, offered, **_bound(key, value, start, **more))


def pick_segment(
    label: str, options: Iterable[Option], key: str, default: Option | None = None, **more: Any
) -> Option:
    """Offer a few options in a row."""
    return pick(label, options, key, default, st.segmented_control, required=True, **more)


def pick_or_none(
    label: str, options: Iterable[Option], key: str, default: Option | None = None, **more: Any
) -> Option | None:
    """Offer a box that can be cleared."""
    offered = list(options)
    value = next(iter(_on_offer(key, offered)), None if _is_cleared(key) else default)
    return st.selectbox(label, offered, None, **_bound(key, value, {}, **more))


def pick_many(
    label: str,
    options: Iterable[Option],
    key: str,
    default: Iterable[Option] = (),
    widget: Widget = st.multiselect,
    **more: Any,
) -> list[Option]:
    offered = _offered(key, options, more)
    values = [] if _is_cleared(key) else _on_offer(key, offered) or list(default)
    return widget(label, offered, **_bound(key, values, {"default": values}, **more))


def pick_value(widget: Widget, label: str, key: str, default: Any, **more: Any) -> Any:
    """Offer a toggle, a text or a number. A number needs ``min_value``, which gives its type."""
    value = default
    for text in _choices().get(key, [])[:1]:
        if isinstance(default, bool):
            value = text == "True"
        elif isinstance(default, str):
            value = text
        else:
            with suppress(ValueError):
                number = type(more["min_value"])(text)
                if more["min_value"] <= number <= more.get("max_value", number):
                    value = number
    start = {"value": value}
    if default is None:
        start, more["value"] = {}, None
    return widget(label, **_bound(key, value, start, is_written=value != default, **more))


def pick_tab(labels: Iterable[str], key: str) -> Any:
    """Return `st.tabs`, each of which knows whether it is ``open``."""
    offered = list(labels)
    return st.tabs(offered, **_bound(key, next(iter(_on_offer(key, offered)), offered[0])))


def choose(**choices: object) -> None:
    """Make choices from code, such as a button's. None returns one to its default."""
    for key, value in choices.items():
        if value is None:
            _choices().pop(key, None)
        else:
            _choices()[key] = _texts(value)


def chosen_all(key: str) -> list[str]:
    """Look at a choice, which this page need not show."""
    return [text for text in _choices().get(key, []) if text]


def kept(key: str) -> str | None:
    """Return a choice that has no widget, and keep it in this page's address."""
    value = next(iter(chosen_all(key)), None)
    _write(key, [value] if value else [])
    return value


def go_to(page: str, **choices: object) -> None:
    """The switch waits for the next whole run, since a timed fragment can lose it halfway."""
    _send_to(page, choices)
    st.rerun(scope="app")


def offer_page(label: str, page: str, choices: dict[str, object], **more: Any) -> None:
    """Show a button that opens a page at these choices. It is safe in a timed fragment."""
    if st.button(label, on_click=_send_to, args=(page, choices), **more):
        st.rerun(scope="app")


def read_address(page: str) -> None:
    """Call this once a run, before drawing the page whose path is ``page``."""
    state, context = st.session_state, get_script_run_ctx()
    if wanted := state.pop(_WANTED, None):
        st.switch_page(f"views/{wanted}/{wanted}.py")
    visit = state.get(_VISIT)
    is_return = context is not None and context.is_history_navigation
    if is_return:
        choose(**dict.fromkeys(state.get(_KEYS_BY_PAGE, {}).get(page, ())))
    if visit and visit.page == page and not is_return:
        # After a quick second click, the browser may still have the address of an earlier run.
        address = visit.address
    else:
        # An address that is bookmarked or passed on must not hold the token.
        address = {key: st.query_params.get_all(key) for key in st.query_params if key != "token"}
        _choices().update(address)
    place = st.container(key="address").empty()
    state[_VISIT] = _Visit(page, address, place, is_first_run=visit is None)
    state[_VISIT].write()


def _send_to(page: str, choices: dict[str, object]) -> None:
    choose(**choices)
    st.session_state[_WANTED] = page


def _choices() -> dict[str, list[str]]:
    return st.session_state.setdefault(_CHOICES, {})


def _texts(value: object) -> list[str]:
    """One blank stands for a choice of nothing."""
    if isinstance(value, list | tuple):
        return [str(item) for item in value] or [""]
    return ["" if value is None else str(value)]


def _is_cleared(key: str) -> bool:
    return _choices().get(key) == [""]


def _offered(key: str, options: Iterable[Any], more: dict[str, Any]) -> list[Any]:
    typed = chosen_all(key) if more.get("accept_new_options") else []
    return list(dict.fromkeys([*options, *typed]))


def _on_offer(key: str, options: list[Option]) -> list[Option]:
    by_text = {str(option): option for option in options}
    return [by_text[text] for text in dict.fromkeys(_choices().get(key, [])) if text in by_text]


def _write(key: str, texts: list[str]) -> None:
    if not (visit := st.session_state.get(_VISIT)):
        return
    st.session_state.setdefault(_KEYS_BY_PAGE, {}).setdefault(visit.page, set()).add(key)
    if visit.address.get(key, []) == texts:
        return
    visit.address[key] = texts
    if (context := get_script_run_ctx()) and context.fragment_ids_this_run:
        # A fragment may draw only inside itself.
        visit.place = st.container(key=f"address_of_{key}").empty()
    visit.write()
    # Streamlit's copy is what a restarted server gets. The script must be in place before it.
    if not visit.is_first_run:
        st.query_params.update(visit.address)


def _bound(
    key: str,
    value: object,
    start: dict[str, Any] | None = None,
    /,
    *,
    is_written: bool = True,
    on_change: Callable[[], object] | None = None,
    **more: Any,
) -> dict[str, Any]:
    """Return the arguments of a widget that shows ``value``, and makes a choice when changed.

    ``start`` holds the arguments that make ``value`` the widget's default. Tabs have None,
    and what can be cleared has no such arguments: another default would make it another widget.
    """
    state = st.session_state
    changed = state.setdefault(_CHANGED, set())

    def remember() -> None:
        _choices()[key] = _texts(state[key])
        changed.add(key)
        if on_change:
            on_change()

    # The browser knows an option by its label, so it must be told when that changes.
    labels = state.setdefault(_LABELS, {})
    options = value if isinstance(value, list) else [] if value is None else [value]
    earlier, labels[key] = labels.get(key), list(map(more.get("format_func", str), options))
    # A value that is sent to the browser undoes any change made while it was on its way. What can
    # be cleared is sent on every run, so it is sent after a change too, which puts that right.
    is_held = start != {} and (key in changed or (start and labels[key] == earlier))
    if key in state and state[key] == value and is_held:
        more |= start or {}
    else:
        state[key] = value
    changed.discard(key)
    _write(key, _texts(value) if is_written else [])
    return {"key": key, "on_change": remember, **more}
