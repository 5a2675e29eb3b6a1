"""Reading the jobs and the Train form that earlier releases stored."""

import tomllib
from typing import Any

Record = dict[str, Any]

_MOVED_FUNCTIONS = {
    "fairtone.jobs.experiments:_audit": "fairtone.jobs.audits:_audit",
    "fairtone.jobs.experiments:_experiment": "fairtone.jobs.audits:_experiment",
    "fairtone.jobs.shards:_score": "fairtone.jobs.audits:_shard",
}
_USUAL_SETTINGS = (
    *("name", "steps", "epochs", "batch_size", "learning_rate", "frozen_layers"),
    *("network.model", "network.frontend", "frontend.name"),
    *("method.name", "method.by", "method.strength"),
)


def function_name(run: Record) -> str:
    """Return the function that a run calls. Up to 13c4727, a training's record named none."""
    if "owner" in run:
        from fairtone.upgrade import upgrade_home

        # What it works on may still be in its browser's folder.
        upgrade_home()
    name: str = run.get("function", "" if "experiment" in run else "fairtone.jobs.training:_train")
    return _MOVED_FUNCTIONS.get(name, name)


def train_draft(form: Record) -> Record:
    """Return the draft in a kept Train form. Up to 13c4727, that held its widgets' states."""
    if "draft" in form:
        return form["draft"]
    number, filled_recipe, *_ = form.get("train_filled", (0, "quick"))
    recipe = form.get(f"train_recipe_{number}", filled_recipe)
    prefix = f"train_{number}_{recipe}_"
    widgets = {key.removeprefix(prefix): value for key, value in form.items()}

    def states(start: str) -> list[Any]:
        return [value for key, value in widgets.items() if key.startswith(start)]

    settings = {"init": widgets["init"]} if "init" in widgets else {}
    for key in (*_USUAL_SETTINGS, *widgets.get("others", ())):
        for value in states(f"set_{key}_"):
            is_text = key == "name" or not isinstance(value, str)
            if value not in (None, ""):
                settings[key] = value if is_text else _toml_value(value)
    for keys in states("swept"):
        for key in keys:
            values = widgets.get(f"sweep_{key}", [])
            if isinstance(values, str) and not isinstance(_toml_value(f"[{values}]"), list):
                values = [_toml_value(part.strip()) for part in values.split(",")]
            elif isinstance(values, str):
                values = _toml_value(f"[{values}]")
            settings.pop(key, None)
            settings[f"sweep.{key}"] = values
    # That widget's key named the recipe's own swept keys, if it had any.
    if states("swept_") == [[]]:
        settings["sweep"] = {}
    corpora, folder = widgets.get("more", []), widgets.get("folder", "")
    return {"recipe": recipe, "corpora": corpora, "folder": folder, "settings": settings}


def _toml_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
