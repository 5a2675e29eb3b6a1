"""Widgets for a recipe's settings. They follow its schema, so a new setting needs no code here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.choices import chosen_groups
from components.common import explain, plain
from fairtone.jobs import (
    Setting,
    format_list,
    format_value,
    parse_list,
    parse_value,
    settings_of,
    swept_values,
)
from fairtone.training import METHODS, UNMITIGATED, PlannedRun

_COMMON = {
    "name": "Name",
    "steps": "Steps",
    "epochs": "Epochs",
    "batch_size": "Batch size",
    "learning_rate": "Learning rate",
    "frozen_layers": "Frozen layers",
    "network.model": "Encoder",
    "network.frontend": "Front-end",
    "frontend.name": "Front-end",
    "method.name": "Mitigation",
    "method.by": "Groups",
    "method.strength": "Strength (λ)",
}
_SHOWN_IF_SET = ("steps", "epochs")
_OF_A_METHOD = ("method.by", "method.strength")
_POPOVER_WIDTH_PX = 440


@dataclass(frozen=True)
class Form:
    name: str
    filled: Mapping[str, Any]
    """What another page asked for, by dotted key."""

    def widget(self, *about: Any) -> dict[str, Any]:
        return {"key": "_".join(map(str, (self.name, *about))), "persist_state": "session"}


def change_settings(
    form: Form,
    plan: Sequence[PlannedRun],
    groupings: Sequence[str],
    common: DeltaGenerator,
    extras: DeltaGenerator,
) -> dict[str, Any]:
    """Draw the widgets, and return what differs from the recipe, by dotted key."""
    settings, own = settings_of(plan[0].recipe), swept_values(plan)
    with (
        extras.popover("Sweep", icon=":material/grid_view:"),
        st.container(width=_POPOVER_WIDTH_PX),
    ):
        sweep = _pick_sweep(form, settings, own)
    # A setting that is no longer swept must be given a value, or the recipe would sweep it still.
    pinned = {key: values[0] for key, values in own.items() if key not in sweep}
    changes = dict(pinned)

    def offer(key: str, label: str) -> None:
        setting = settings.get(key, Setting(key, None))
        first = form.filled.get(key, pinned.get(key, setting.value))
        value = _pick_value(form, setting, first, label, groupings)
        if key in pinned or value != setting.value:
            changes[key] = value

    shown = []
    with common:
        for key, label in _COMMON.items():
            if (
                key in settings
                and key not in sweep
                and _matters(settings, key, changes, sweep, plan[0].recipe.starts_from_hub)
            ):
                shown.append(key)
                offer(key, label)
    with (
        extras.popover("Other settings", icon=":material/tune:"),
        st.container(width=_POPOVER_WIDTH_PX),
    ):
        others = [key for key in settings if key not in (*shown, *sweep)]
        asked = [key for key in form.filled if key != "init" and not key.startswith("sweep.")]
        keys = st.multiselect(
            "Settings to change",
            list(dict.fromkeys([*settings, *asked])),
            [key for key in asked if key in others or key not in settings],
            placeholder="Type to search, as in slurm or dropout",
            accept_new_options=True,
            **form.widget("others"),
        )
        for key in keys:
            if key in shown or key in sweep:
                st.caption(plain(f"{key} is set {'by the sweep' if key in sweep else 'above'}."))
            else:
                # Screen readers speak escapes, which only a key that was typed can need.
                offer(key, key if key in settings else plain(key))
    if sweep:
        sizes = (f"{key} ({len(values)})" for key, values in sweep.items())
        extras.caption(plain(f"It varies {', '.join(sizes)}."))
    return changes | {f"sweep.{key}": v for key, v in sweep.items() if v != own.get(key)}


def _matters(
    settings: Mapping[str, Setting],
    key: str,
    changes: Mapping[str, Any],
    sweep: Mapping[str, Any],
    is_from_hub: bool,
) -> bool:
    if key in ("frozen_layers", "frontend.name") and "frozen_layers" in settings:
        return is_from_hub == (key == "frozen_layers")
    if key not in _OF_A_METHOD:
        return key not in _SHOWN_IF_SET or settings[key].value is not None
    methods = sweep.get("method.name", [changes.get("method.name", settings["method.name"].value)])
    entries = [METHODS[name] for name in methods if name != UNMITIGATED]
    return any(key == "method.by" or "strength" in entry.defaults for entry in entries)


def _pick_sweep(
    form: Form, settings: Mapping[str, Setting], own: Mapping[str, list[Any]]
) -> dict[str, list[Any]]:
    asked = {key[6:]: value for key, value in form.filled.items() if key.startswith("sweep.")}
    first = {key: values for key, values in own.items() if key not in form.filled} | asked
    keys = st.multiselect(
        "Settings to vary",
        list(dict.fromkeys(["seed", *own, *asked, *settings])),
        list(first),
        placeholder="As in seed or learning_rate",
        help="There is a run for every combination of their values.",
        **form.widget("swept", *first),
    )
    sweep = {}
    for key in keys:
        setting, options = settings.get(key, Setting(key, None)), form.widget("sweep", key)
        usual = [0, 1, 2] if key == "seed" else [setting.value] * (setting.value is not None)
        values = first.get(key, usual)
        if titles := setting.choices:
            sweep[key] = st.multiselect(key, titles, values, titles.__getitem__, **options)
        else:
            text = st.text_input(f"{key}: values, with commas", format_list(values), **options)
            sweep[key] = parse_list(text)
    return sweep


def _pick_value(
    form: Form, setting: Setting, first: Any, label: str, groupings: Sequence[str]
) -> Any:
    """Return None for a widget that is left empty."""
    # Another model to start from may bring another default, which the widget must then show.
    options = form.widget("set", setting.key, first)
    options["help"] = setting.help
    if setting.key == "method.by":
        offered = [column for column in groupings if column not in ("speaker", "split")]
        usual = form.filled.get(setting.key) or chosen_groups(offered) or first
        usual = usual or [column for column in offered if column == "gender"]
        columns = dict.fromkeys([*usual, *offered])
        options |= form.widget("set", setting.key, usual)
        return st.multiselect(label, columns, usual, accept_new_options=True, **options)
    if titles := setting.choices:
        meanings = (setting.help, explain(*titles.values()))
        options["help"] = "\n\n".join(filter(None, meanings)) or None
        index = None if first is None else list(titles).index(first)
        return st.selectbox(
            label, titles, index, titles.__getitem__, placeholder="Default", **options
        )
    if setting.kind is bool:
        return st.toggle(label, bool(first), **options)
    if setting.kind is int:
        return st.number_input(label, value=first, step=1, placeholder="Default", **options)
    shown = "" if first is None else first if setting.kind is str else format_value(first)
    text = st.text_input(label, shown, placeholder="Default", **options).strip()
    return (text if setting.kind is str else parse_value(text)) if text else None
