"""Write docs/api.md from the docstrings of the public names."""

import inspect
import re
from pathlib import Path
from textwrap import dedent
from typing import Any

import fairtone
from fairtone.io.files import write_file

PAGE = Path(__file__).resolve().parents[2] / "docs" / "api.md"
_OPENING = """# Python reference

These names are [public](development.md#what-stays-stable). `make tables` writes this page from
their docstrings, and `help()` also shows examples.
"""
# A class's other attributes serve Fairtone itself.
_MEMBERS = {
    "Result": ("to_dict", "plot", "report", "to_latex", "to_csv", "has_passed", "model", "save"),
    "Notes": ("to_dataframe", "save"),
    "Augmentation": ("from_corpus",),
}
_SECTION = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*)\n((?:(?: {4}.*)?\n)+)", re.MULTILINE)


def page() -> str:
    named = {f"fairtone.{name}": getattr(fairtone, name) for name in fairtone.__all__}
    named = {name: thing for name, thing in named.items() if not inspect.ismodule(thing)}
    named = dict(sorted(named.items(), key=lambda item: inspect.isclass(item[1])))
    named["fairtone.frontends.create"] = fairtone.frontends.create
    for name in sorted(fairtone.mitigation.__all__, key=str.swapcase):
        named[f"fairtone.mitigation.{name}"] = getattr(fairtone.mitigation, name)
    return "\n".join([_OPENING, *(_described(name, thing) for name, thing in named.items())])


def _described(name: str, thing: Any) -> str:
    short = name.rpartition(".")[2]
    parts = [f"## {name}\n"]
    if short not in ("InputError", "Result"):
        parts.append(f"`{short}{_signature(thing)}`\n")
    parts.append(_markdown(inspect.getdoc(thing)))
    for member in _MEMBERS.get(short, ()):
        value = getattr(thing, member)
        call = _signature(value) if callable(value) else ""
        parts.append(f"`.{member}{call}`: {_markdown(inspect.getdoc(value))}")
    return "\n".join(parts)


def _signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(plain))


def _markdown(docstring: str) -> str:
    summary, *sections = _SECTION.split(docstring.replace("``", "`") + "\n")
    parts = [summary.strip() + "\n"]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = [
            (head.partition(" : ")[0].removeprefix("fairtone."), text.rstrip())
            for head, text in _ENTRY.findall(body)
        ]
        if title in ("Parameters", "Attributes"):
            parts.append("".join(f"- `{head}`: {text.lstrip()}\n" for head, text in entries))
        elif title in ("Returns", "Raises"):
            parts += [f"{title} `{h}`. {dedent(t)}\n" for h, t in entries]
    return "\n".join(parts)


if __name__ == "__main__":
    write_file(PAGE, page())
