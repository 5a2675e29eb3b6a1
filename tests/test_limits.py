"""Past a limit comes a clear refusal, before the memory is spent. At it, nothing is refused."""

import ast
import shutil
import tomllib
import tracemalloc

import numpy as np
import pytest

from fairtone import Audio, InputError, limits, load_audio
from fairtone.corpus import library
from fairtone.io.audio import encode_audio
from fairtone.io.folders import bundled
from fairtone.io.notes.files import read_notes
from fairtone.io.tables import read_table
from user_files import live_webm, workbook, zipped

ROOT = bundled("app").parent


def assert_refused_in_little_memory(read, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read()
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def sparse_file(path, start, size_bytes):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size_bytes)
    return path


def test_a_long_recording_is_refused_from_its_header(tmp_path):
    header = bytearray(encode_audio(Audio(np.zeros(0), 8000)))
    size_bytes = (limits.MAX_RECORDING_S + 1) * 8000 * 2
    header[4:8], header[40:44] = (n.to_bytes(4, "little") for n in (size_bytes + 36, size_bytes))
    path = sparse_file(tmp_path / "day.wav", header, size_bytes + 44)
    assert_refused_in_little_memory(lambda: load_audio(path), r"day\.wav .* limit of 4 hours")


def test_a_recording_that_states_no_length_is_stopped_at_the_limit(monkeypatch):
    data = live_webm(np.zeros(5 * 8000, np.float32), 8000)
    monkeypatch.setattr(limits, "MAX_RECORDING_S", 5.1)
    assert load_audio(data).duration_s == pytest.approx(5, abs=0.03)
    monkeypatch.setattr(limits, "MAX_RECORDING_S", 4)
    with pytest.raises(InputError, match="longer than the limit"):
        load_audio(data)


@pytest.mark.parametrize(
    ("name", "limit_bytes"), [("a.csv", limits.MAX_TABLE_BYTES), ("a.mid", limits.MAX_MIDI_BYTES)]
)
def test_a_large_file_is_refused_unread(tmp_path, name, limit_bytes):
    path = sparse_file(tmp_path / name, b"x", limit_bytes + 1)
    assert_refused_in_little_memory(lambda: read_notes(path), f"{name} takes .* over the limit")


def test_too_many_rows_or_cells_are_refused_unparsed():
    tall = b"a\n" + b"1\n" * (limits.MAX_TABLE_ROWS + 1)
    assert_refused_in_little_memory(lambda: read_table(tall, ["a"]), "more rows than the limit")
    # Short rows are filled up, so a small file can stand for a huge table.
    wide = (",".join(f"c{n}" for n in range(1000)) + "\n1" * 60_000).encode()
    assert_refused_in_little_memory(lambda: read_table(wide, ["c1"]), "more cells than the limit")


@pytest.mark.parametrize(
    "data",
    [b"a,b\r\n1,2\r\n3,4\r\n", workbook(A=[["a", "b"], [1, 2], [3, 4]])],
    ids=["csv", "xlsx"],
)
def test_a_table_at_the_limit_is_read(data, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_ROWS", 2)
    assert len(read_table(data, ["a"]).cells) == 2
    monkeypatch.setattr(limits, "MAX_TABLE_ROWS", 1)
    with pytest.raises(InputError, match="more rows than the limit of 1"):
        read_table(data, ["a"])


def test_a_workbook_is_judged_by_its_unpacked_size(monkeypatch):
    data = workbook(A=[["a"], [1]])
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", len(data))
    with pytest.raises(InputError, match=r"unpacks to .* over the limit"):
        read_table(data, ["a"])


def test_a_zip_with_too_many_files_or_no_room_leaves_nothing(home, monkeypatch):
    data = zipped({"manifest.csv": "audio\na\n", "a": "sound"})
    usage = shutil.disk_usage(ROOT)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1))
    with pytest.raises(InputError, match="the disk has 0 MB free"):
        library.add_zip(data)
    monkeypatch.setattr(limits, "MAX_ZIPPED_FILES", 1)
    with pytest.raises(InputError, match="more files than the limit"):
        library.add_zip(data)
    assert not list((home / "corpora").iterdir())


def test_every_cache_that_takes_arguments_is_bounded():
    unbounded, checked = [], 0
    for path in [*(ROOT / "app").rglob("*.py"), *(ROOT / "core").rglob("*.py")]:
        if "cache" not in (source := path.read_text(encoding="utf-8")):
            continue
        for function in ast.parse(source).body:
            for decorator in map(ast.unparse, getattr(function, "decorator_list", ())):
                if decorator.partition("(")[0].endswith(("cache", "cache_data", "cache_resource")):
                    checked += 1
                    kinds = {ast.unparse(argument.annotation) for argument in function.args.args}
                    has_bound = "max_entries=" in decorator or "maxsize=" in decorator
                    if kinds - {"bool"} and (not has_bound or "=None" in decorator):
                        unbounded.append(f"{path.name}: {function.name}")
    assert checked > 20
    assert unbounded == []


def test_the_manual_states_the_limits_in_force():
    manual = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    server = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())["server"]
    for stated in (
        f"{limits.MAX_RECORDING_S // 3600} hours",
        f"{limits.MAX_HELD_S // 3600} hours",
        f"{server['maxUploadSize']:,} MB",
        f"{limits.MAX_TABLE_BYTES // 10**6:,} MB",
        f"{limits.MAX_TABLE_ROWS:,} rows",
        f"{limits.MAX_TABLE_CELLS:,} cells",
        f"{limits.MAX_MIDI_BYTES // 10**6} MB",
        f"{limits.MAX_UNPACKED_BYTES // 10**6:,} MB",
        f"{limits.MAX_ZIPPED_FILES:,} files",
        f"{limits.MAX_CACHE_BYTES // 10**9} GB",
        *(f"`{host}`" for host in server["allowedHosts"]),
    ):
        assert f" {stated}" in manual
