"""Golden tests hold results, as a user gets them, to the values that a release gave.

A file in ``values/`` has a line for each object of a result's JSON that a test keeps. A result
may gain keys. To record a release's values, put it first on the path:

    FAIRTONE_RECORD_GOLDEN=1 PYTHONPATH=RELEASE/core pytest tests/golden

Change a value only with a fix that makes it right, and say why in the commit.
"""

import json
import os
import re
from pathlib import Path

import pytest

from released.conftest import frozen, version

__all__ = ["frozen", "version"]

VALUES = Path(__file__).parent / "values"
DECIMALS = 4


def objects(value, path=""):
    """Yield the path of each object within a JSON value, with its numbers, flags and names."""
    items = value.items() if isinstance(value, dict) else enumerate(value)
    plain = {}
    for key, item in items:
        if isinstance(value, list) and isinstance(item, dict) and "name" in item:
            # Causes with equal shares may come in any order.
            yield from objects(item, f"{path}/{item['name']}")
        elif isinstance(item, dict | list):
            yield from objects(item, f"{path}/{key}")
        elif item is not None:
            plain[str(key)] = round(item, DECIMALS) if isinstance(item, float) else item
    if plain:
        yield path or "/", plain


def record(file, result, keep, skip):
    lines = []
    for path, plain in result.items():
        kept = {key: value for key, value in plain.items() if key not in skip}
        if kept and any(re.fullmatch(pattern, path) for pattern in keep):
            lines.append(json.dumps({path: kept}, ensure_ascii=False)[1:-1])
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


@pytest.fixture
def golden():
    """Compare a result with ``values/NAME.json``.

    ``keep`` has patterns of the paths to record, and ``skip`` the keys to leave out of them.
    """

    def check(name, result, keep, skip=(), tolerance=2e-4):
        file, result = VALUES / f"{name}.json", dict(objects(result))
        if os.environ.get("FAIRTONE_RECORD_GOLDEN"):
            record(file, result, keep, skip)
        stored = json.loads(file.read_text(encoding="utf-8"))
        for pattern in keep:
            assert any(re.fullmatch(pattern, path) for path in stored), f"No value for {pattern}"
        expected = {(path, key): plain[key] for path, plain in stored.items() for key in plain}
        actual = {(path, key): result.get(path, {}).get(key) for path, key in expected}
        assert actual == pytest.approx(expected, abs=tolerance)

    return check


@pytest.fixture
def json_of(fairtone_command):
    def run(command, *paths):
        exit_code, output, messages = fairtone_command(*command.split(), *paths, "--json")
        assert exit_code == 0, messages
        return json.loads(output)

    return run
