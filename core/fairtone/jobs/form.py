"""A recipe's settings as a form needs them: their types, their choices and their TOML text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel

from fairtone.frontends import LABELS
from fairtone.mitigation.catalogue import METHODS, UNMITIGATED
from fairtone.models.folders import find_model, names_checkpoint
from fairtone.training.plan import PlannedRun, parse_setting

# These are checked against a table, so their types do not name their values.
_CHOICES = {
    "method.name": {name: method.title for name, method in METHODS.items()}
    | {UNMITIGATED: "None (ERM)"},
    "network.frontend": LABELS,
    "frontend.name": LABELS,
}
_FIXED = ("format_version", "task", "description", "init", "corpora_folder")


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    """The current value, or None if it is not set."""
    kind: type = object
    """One of bool, int, float and str. Any other value is written as TOML."""
    choices: Mapping[str, str] | None = None
    """A title for each value."""
    help: str | None = None


def settings_of(recipe: BaseModel) -> dict[str, Setting]:
    """Return every setting of a recipe that a user may change, by dotted key."""
    return {
        setting.key: setting
        for setting in _walk(recipe, "")
        if setting.key not in _FIXED and not setting.key.endswith((".manifest", "network.encoder"))
    }


def swept_values(plan: Sequence[PlannedRun]) -> dict[str, list[Any]]:
    swept: dict[str, list[Any]] = {}
    for run in plan:
        for key, value in run.varied.items():
            if value not in swept.setdefault(key, []):
                swept[key].append(value)
    return swept


def start_from(model: str | None, task: str) -> dict[str, Any]:
    """Return the changes that make a recipe start from a model and use that model's network."""
    if model is None:
        return {"init": {}} | ({"frozen_layers": {}} if task == "text" else {})
    if task == "notes":
        return {"network": {}, "init": model}
    from fairtone.models.recognition.config import read_config

    if (
        names_checkpoint(model, task)
        or (start := read_config(find_model(model, task))).architecture
    ):
        return {"frontend": {}, "init": model}
    options = {f"frontend.{key}": value for key, value in start.frontend_options.items()}
    shape = {"preset": start.preset, "frontend": {}, "frontend.name": start.frontend, **options}
    return start_from(None, task) | shape | {"init": model}


def as_arguments(changes: Mapping[str, Any]) -> list[str]:
    """Write changes as ``--set`` takes them. None gives a setting its default again."""
    return [f"{key}={format_value(value)}" for key, value in changes.items()]


def format_value(value: Any) -> str:
    """Write a value as TOML, leaving out the quotes around text that does not need them."""
    if isinstance(value, str) and value and parse_value(value) == value:
        return value
    return _toml(value)


def parse_value(text: str) -> Any:
    return parse_setting(f"value={text}")[1]


def format_list(values: Sequence[Any]) -> str:
    return ", ".join(map(_toml, values))


def parse_list(text: str) -> list[Any]:
    values = parse_value(f"[{text}]")
    if isinstance(values, list):
        return values
    return [parse_value(part) for part in text.split(",") if part.strip()]


def _toml(value: Any) -> str:
    if value is None or isinstance(value, dict):
        pairs = (f"{_toml(key)}={_toml(item)}" for key, item in (value or {}).items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _walk(table: BaseModel, prefix: str) -> Iterator[Setting]:
    plain = table.model_dump(mode="json")
    for name, field in type(table).model_fields.items():
        key, value = prefix + name, getattr(table, name)
        if isinstance(value, BaseModel):
            yield from _walk(value, f"{key}.")
        elif isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
            for number, entry in enumerate(value):
                yield from _walk(entry, f"{key}.{number}.")
        elif isinstance(plain[name], dict):
            for inner, item in plain[name].items():
                yield Setting(f"{key}.{inner}", item, type(item))
        else:
            kind, choices = _kind(field.annotation)
            text = field.description and re.sub(r"\s+", " ", field.description)
            yield Setting(key, plain[name], kind, _CHOICES.get(key, choices), text)


def _kind(annotation: Any) -> tuple[type, dict[str, str] | None]:
    members = get_args(annotation)
    if len(members) == 2 and members[1] is type(None):
        return _kind(members[0])
    if get_origin(annotation) is Literal:
        return str, {choice: choice for choice in members}
    if get_origin(annotation) is Annotated:
        return _kind(members[0])
    return annotation if annotation in (bool, int, float, str) else object, None
