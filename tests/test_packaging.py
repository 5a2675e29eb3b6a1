"""The wheel, installed apart from the checkout with nothing but the dependencies it declares."""

import ast
import ipaddress
import os
import subprocess
import sys
import sysconfig
import tomllib
import urllib.request
import venv
import zipfile
from contextlib import chdir
from importlib import metadata
from pathlib import Path

import psutil
import pytest
from hatchling.build import build_wheel
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from browser import app_server

ROOT = Path(__file__).parents[1]
DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
EVERY_PAGE = """
import sys
from streamlit.testing.v1 import AppTest
from fairtone.io.folders import bundled

sys.path.insert(0, str(bundled("app")))
app = AppTest.from_file(bundled("app") / "main.py", default_timeout=300).run()
for view in sorted(bundled("app").glob("views/[!_]*/")):
    app.switch_page(f"views/{view.name}/{view.name}.py").run()
    assert app.main and not (app.exception or app.error), (view, app.exception, app.error)
    print(view)
"""


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def imports_of(folder):
    """Yield each file with each top-level name that it imports, also inside functions."""
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.partition(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path, node.module.partition(".")[0]


def needed_distributions():
    """Return what pip installs for the declared dependencies, as this environment has it."""
    found, waiting = {}, [(line, "") for line in DECLARED]
    while waiting:
        line, extra = waiting.pop()
        wanted = Requirement(line)
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            continue
        distribution = metadata.distribution(wanted.name)
        assert wanted.specifier.contains(distribution.version, prereleases=True), line
        for own in ("", *wanted.extras):
            if (distribution.name, own) not in found:
                found[distribution.name, own] = distribution
                waiting += [(line, own) for line in distribution.requires or ()]
    return found.values()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    with chdir(ROOT):
        return folder / build_wheel(str(folder))


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """Link the dependencies into a new environment, which spares a second 5 GB of torch."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    for distribution in needed_distributions():
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (link := Path(paths["purelib"], name)).exists():
                link.symlink_to(distribution.locate_file(name))
    install = ["install", "--no-index", "--no-deps", "--no-compile", wheel]
    output_of(sys.executable, "-m", "pip", "--python", folder, *install)
    return Path(paths["scripts"])


@pytest.fixture
def python(scripts, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    return str(scripts / "python")


def test_the_wheel_holds_one_package_with_the_apps_settings(wheel):
    with zipfile.ZipFile(wheel) as files:
        assert {name.split("/")[0].split("-")[0] for name in files.namelist()} == {"fairtone"}
        settings = tomllib.loads(files.read("fairtone/app/.streamlit/config.toml").decode())
    assert settings["server"]["address"] == "localhost"
    assert {"light", "dark"} <= set(settings["theme"])


def test_every_import_is_a_declared_dependency():
    names = {name for folder in ("core", "app") for _, name in imports_of(ROOT / folder)}
    owners = metadata.packages_distributions()
    declared = {canonicalize_name(Requirement(line).name) for line in DECLARED}
    foreign = names - sys.stdlib_module_names - {"fairtone", "components", "views"}
    assert [n for n in foreign if not declared & set(map(canonicalize_name, owners[n]))] == []


def test_the_installed_command_transcribes_with_the_bundled_model(python, scripts):
    code = (
        "from importlib.util import find_spec; from fairtone.io.folders import bundled; "
        "assert not any(map(find_spec, ['fairlearn', 'pytest'])); "
        "print(bundled('assets'))"
    )
    assets = Path(output_of(python, "-c", code))
    assert assets.is_relative_to(scripts.parent)
    recording = assets / "demo" / "audio" / "synthetic_alto1_1.flac"
    notes = Path(output_of(scripts / "fairtone", "transcribe", recording, "--out", "notes"))
    truth = assets / "demo" / "notes" / notes.name
    counts = [len(path.read_text().splitlines()) for path in (notes, truth)]
    assert counts[0] == pytest.approx(counts[1], rel=0.3)


def test_the_installed_plain_forms_find_torchaudio_and_nnaudio(python):
    code = (
        "import torch; from fairtone.frontends import create; audio = torch.zeros(1, 1600); "
        "print([create(name, reference=True)(audio).shape[1] for name in ('mel', 'cqt')])"
    )
    assert output_of(python, "-c", code) == "[40, 84]"


def test_every_installed_page_opens(python, scripts):
    views = output_of(python, "-c", EVERY_PAGE).splitlines()
    assert len(views) == len(list(ROOT.glob("app/views/[!_]*/")))
    assert all(Path(view).is_relative_to(scripts.parent) for view in views)


def test_the_installed_app_listens_on_localhost_alone(python, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", python)
    with app_server(tmp_path, ("fairtone", "app", "--port")) as url:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert direct.open(f"{url}/_stcore/health").read() == b"ok"
        [server] = (child for child in psutil.Process().children() if python in child.cmdline())
        hosts = [c.laddr.ip for c in server.net_connections() if c.status == psutil.CONN_LISTEN]
    assert hosts
    assert all(ipaddress.ip_address(host).is_loopback for host in hosts)


def test_the_command_line_loads_nothing_heavy_until_it_needs_it():
    heavy = "{'av', 'librosa', 'numba', 'pandas', 'streamlit', 'torch'}"
    code = f"import sys, fairtone.cli; print({heavy} & set(sys.modules))"
    assert output_of(sys.executable, "-c", code) == "set()"


def test_the_core_never_imports_streamlit_except_to_start_the_app():
    users = {path for path, name in imports_of(ROOT / "core") if name == "streamlit"}
    assert users == {ROOT / "core" / "fairtone" / "cli" / "app.py"}


def test_naming_a_pitch_and_measuring_gaps_load_no_signal_library():
    code = (
        "import sys, pandas, fairtone, fairtone.pitch; fairtone.pitch.midi_to_hz(60); "
        "rows = pandas.DataFrame({'group': list('aabb'), 'score': [0.1, 0.2, 0.6, 0.9]}); "
        "fairtone.gaps(rows, by='group', score='score'); "
        "print({'librosa', 'nnAudio', 'numba', 'torch', 'torchaudio'} & set(sys.modules))"
    )
    assert output_of(sys.executable, "-c", code) == "set()"


def test_the_transcribe_command_loads_neither_pandas_nor_scipys_signal_tools(tmp_path):
    """Each would take a twentieth of the memory that an hour of audio may have."""
    clip = ROOT / "assets" / "demo" / "audio" / "synthetic_alto1_1.flac"
    code = (
        "import sys; from fairtone.cli import app\ntry: app()\n"
        "finally: print({'pandas', 'scipy.signal'} & set(sys.modules))"
    )
    output = output_of(sys.executable, "-c", code, "transcribe", clip, "--out", tmp_path)
    assert output.splitlines() == [str(tmp_path / f"{clip.stem}.csv"), "set()"]
