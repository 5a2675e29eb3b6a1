import re
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

from hatchling.build import build_wheel

import fairtone
from browser import app_server

ROOT = Path(__file__).parents[1]


def run_python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_public_names():
    assert dir(fairtone) == [
        "Audio",
        "InputError",
        "frontends",
        "gaps",
        "load_audio",
        "transcribe",
    ]


def test_the_command_line_loads_nothing_heavy_until_it_needs_it():
    heavy = "{'av', 'pandas', 'streamlit', 'torch'}"
    assert run_python(f"import sys, fairtone.cli; print({heavy} & set(sys.modules))") == "set()"


def test_the_app_command_serves_localhost_from_any_folder(tmp_path):
    with app_server(tmp_path, ("fairtone", "app", "--port")) as url:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert direct.open(f"{url}/_stcore/health").read() == b"ok"


def test_the_wheel_carries_the_app_its_settings_and_the_model(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"fairtone"}
        assert b'address = "localhost"' in wheel.read("fairtone/app/.streamlit/config.toml")
        wheel.extractall(tmp_path / "site")
    code = (
        "import fairtone; from fairtone.corpus.demo import demo_clips; "
        "path = demo_clips()['Synthetic alto'].audio; assert len(fairtone.transcribe(path)); "
        "print(path)"
    )
    assert run_python(code, cwd=tmp_path / "site").startswith(str(tmp_path / "site"))


def test_the_core_never_imports_streamlit_except_to_start_the_app():
    package = Path(fairtone.__file__).parent
    users = [
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search(r"^\s*(from|import) streamlit", path.read_text(encoding="utf-8"), re.M)
    ]
    assert users == ["cli/app.py"]
