"""Fairtone's folder is readable by its owner alone."""

import os
import stat
import sys

import pytest

import fairtone
from fairtone.corpus.library import add_manifest
from fairtone.io.folders import bundled
from fairtone.jobs import create_audit
from pages import open_page

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs the permissions of Unix")

DEMO = bundled("assets") / "demo"
FIRST_USES = {
    "corpus": lambda: add_manifest(DEMO, "mine"),
    "job": lambda: create_audit(DEMO, "demo", "test", "fairtone-notes")[1].close(),
    "audit": lambda: fairtone.audit(lambda audio: [], DEMO, task="notes"),
    "app": lambda: open_page("train"),
}


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("use", FIRST_USES)
def test_it_is_private_whatever_makes_it(use, home):
    FIRST_USES[use]()
    assert mode_of(home) == 0o700


def test_one_that_exists_is_closed_also_through_a_link(home, tmp_path, fairtone_command):
    (folder := tmp_path / "elsewhere").mkdir()
    folder.chmod(0o775)
    home.symlink_to(folder)
    assert not fairtone_command("jobs", "list")[0]
    assert mode_of(folder) == 0o700


@pytest.mark.parametrize("how", ["is sticky", "is another's", "holds another's files"])
def test_a_shared_folder_is_refused_and_left_as_it_is(how, home, monkeypatch, fairtone_command):
    (notes := home / "notes").mkdir(parents=True)
    home.chmod(mode := 0o1777 if how == "is sticky" else 0o775)
    if how != "is sticky":
        if os.geteuid():
            pytest.skip("needs root, to give files to a second account")
        os.chown(home if how == "is another's" else notes, 65534, -1)
    code, _, message = fairtone_command("jobs", "list")
    assert (code, mode_of(home)) == (2, mode)
    assert "FAIRTONE_HOME" in message

    monkeypatch.setenv("FAIRTONE_HOME", str(home / "mine"))
    add_manifest(DEMO, "mine")
    assert (mode_of(home), mode_of(home / "mine")) == (mode, 0o700)
