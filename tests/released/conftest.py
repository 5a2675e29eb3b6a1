import json
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
VERSIONS = sorted(path.stem for path in HERE.glob("*.zip"))


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def frozen(version, tmp_path, monkeypatch):
    """Unpack the release's files, as if it had written them here, and say what they hold."""
    shutil.unpack_archive(HERE / f"{version}.zip", tmp_path)
    contents = json.loads((tmp_path / "contents.json").read_bytes())
    old, new = contents["folder"].encode(), tmp_path.resolve().as_posix().encode()
    for pattern in "**/*.json", "**/*.toml", "**/manifest.csv":
        for path in tmp_path.glob(pattern):
            path.write_bytes(path.read_bytes().replace(old, new))
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "contents.json").read_bytes())
