"""What Fairtone offers to programs and bookmarks, as sets of names under a heading each."""

import inspect
import io
import json
import runpy
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from dataclasses import fields
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import torch
import typer

import fairtone
from fairtone import cli
from fairtone.corpus.importers import LAYOUTS
from fairtone.io.folders import bundled
from fairtone.io.notes.table import Notes
from fairtone.training.plan import bundled_recipes
from fairtone.training.settings import _keys
from fairtone.training.tasks import TASKS, recipe_class

# Each runs among the frozen files, with a job's id in place of its recipe's name.
JSON_COMMANDS = [
    "gaps systems.csv --by gender --score f1",
    "gaps systems.csv --by gender --score f1 --system model",
    "audit choir --by gender --model {harmonic} --against {methods}-1 --transpose",
    "audit choir --by gender --model {text}",
    "audit choir --by gender --model {classes}",
    "audit choir --by gender --estimates choir",
    "gaps choir/manifest.csv --by gender --reference text --hypothesis label",
    "compare choir/0.flac",
    "abx choir --on tone --by gender --frontend mel --frontend erb",
    "probe intervals --trials 3 --frontend mel --frontend erb",
    "probe deficit --frontend mel",
    "tradeoffs {methods}",
    "benchmark {text} --by gender",
    "jobs list",
    "jobs show {methods}",
]
CSV_COMMANDS = [
    "gaps systems.csv --by gender --score f1",
    "audit choir --by gender --model {harmonic} --against choir",
    "audit choir --by gender --model {text}",
    "audit choir --by gender --model {classes}",
]
_DATA_KEYS = {"female", "male", *fairtone.frontends.LABELS}


def offered():
    return (
        _python()
        | _commands(typer.main.get_command(cli.app), "fairtone")
        | _recipes()
        | {
            "pages": _routes(),
            "bundled models": {path.name for path in bundled("pretrained").iterdir()},
            "bundled recipes": set(bundled_recipes()),
            "bundled studies": {path.name for path in (bundled("assets") / "studies").iterdir()},
            "layouts": set(LAYOUTS),
        }
    )


def json_keys(command, jobs):
    """Return the keys of each object that a command prints. Groups and front-ends become *."""
    found = defaultdict(set)

    def walk(value, place):
        if isinstance(value, list):
            for item in value:
                walk(item, f"{place}[]")
        elif isinstance(value, dict):
            for key, item in value.items():
                key = "*" if key in _DATA_KEYS or any(job in key for job in jobs.values()) else key
                found[place].add(key)
                walk(item, f"{place}.{key}")

    walk(json.loads(run(f"{command.format(**jobs)} --json")), f"{command}: $")
    return dict(found)


def csv_columns(command, jobs):
    """Return the columns of the file that a command writes."""
    run(f"{command.format(**jobs)} --csv written.csv")
    columns = set(pd.read_csv("written.csv"))
    Path("written.csv").unlink()
    return {f"{command} --csv: $": columns}


def run(command):
    """Return what ``fairtone COMMAND`` prints."""
    with (
        patch.object(sys, "argv", ["fairtone", *command.split()]),
        redirect_stdout(io.StringIO()) as output,
    ):
        try:
            cli.main()
        except SystemExit as ending:
            assert not ending.code, command
    return output.getvalue()


def _python():
    clips = pd.DataFrame({"group": list("aabb"), "f1": [0.5, 0.6, 0.9, 1]})
    result = fairtone.gaps(clips, "group", "f1")
    metric = result.metrics["f1"]
    functions = [fairtone.Audio, fairtone.load_audio, fairtone.transcribe, fairtone.gaps]
    functions += [fairtone.frontends.create, fairtone.Audio.excerpt, Notes.save]
    found = {f"{function.__qualname__}()": _arguments(function) for function in functions}
    found["Gaps.to_dict()"] = _arguments(result.to_dict)
    found["fairtone"] = {name for name in dir(fairtone) if hasattr(fairtone, name)}
    # The headings are the classes' names when first released. Only their attributes are public.
    kinds = {"Audio": fairtone.Audio, "Notes": Notes, "Gaps": type(result)}
    kinds |= {"MetricGaps": type(metric), "GroupScore": type(metric.groups["a"])}
    kinds |= {"Evidence": type(metric.evidence)}
    for heading, kind in kinds.items():
        found[heading] = _public([*dir(kind), *(field.name for field in fields(kind))])
    for name in fairtone.frontends.LABELS:
        module = fairtone.frontends.create(name)
        own = set(dir(module)) - set(dir(torch.nn.Module()))
        found[f"create('{name}')"] = _public(own) | set(module.state_dict())
        found[f"create('{name}') options"] = {f.name for f in fields(module._options_type)}
    return found


def _public(names):
    return {name for name in names if not name.startswith("_")}


def _arguments(function):
    """A call keeps working while each argument keeps its place, and no other is needed."""
    parameters = inspect.signature(function).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    return {f"needs {' '.join(needed)}".strip()} | {
        f"{place}:{p.name}" if p.kind == p.POSITIONAL_OR_KEYWORD else p.name
        for place, p in enumerate(parameters)
    }


def _commands(command, name):
    if commands := getattr(command, "commands", None):
        found = [_commands(inner, f"{name} {word}") for word, inner in commands.items()]
        return {heading: names for part in found for heading, names in part.items()}
    options = [p for p in command.params if p.param_type_name == "option"]
    arguments = [p for p in command.params if p not in options]
    needed = [p.opts[0] if p in options else "ARGUMENT" for p in command.params if p.required]
    names = {f"needs {' '.join(sorted(needed))}".strip()}
    names |= {f"argument {n}{'...' * (p.nargs < 0)}" for n, p in enumerate(arguments, 1)}
    for option in options:
        for flag in (*option.opts, *option.secondary_opts):
            names |= {flag + " VALUE" * (not option.is_flag)}
            names |= {f"{flag} repeated"} if option.multiple else set()
    return {name: names}


def _recipes():
    schemas = {task: recipe_class(task).model_json_schema() for task in TASKS}
    return {f"recipe for {task}": set(_keys(s, s["$defs"])) for task, s in schemas.items()}


def _routes():
    with (
        patch("streamlit.Page") as page,
        patch("streamlit.navigation"),
        patch.object(sys, "path", [str(bundled("app")), *sys.path]),
    ):
        runpy.run_path(str(bundled("app") / "main.py"))
    return {call.kwargs.get("url_path", Path(call.args[0]).stem) for call in page.call_args_list}
