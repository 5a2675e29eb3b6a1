"""The cache of decoded audio stays within its limit, and never loses what is in use."""

import os
import subprocess
import sys

import numpy as np
import pytest

from fairtone import InputError
from fairtone.corpus.cache import Example, cache_folder, cached_examples, size_bytes, trim


@pytest.fixture(autouse=True)
def room_for_two(monkeypatch):
    monkeypatch.setenv("FAIRTONE_CACHE_GB", "0.001")


def use(key, make=lambda: [Example(np.ones(100_000))]):
    """Open an entry of 0.4 MB, after making all the others look a minute older."""
    for path in cache_folder().rglob("*.bin"):
        os.utime(path, (0, path.stat().st_mtime - 60))
    return cached_examples(key, make)


def kept():
    return "".join(sorted(path.parent.name[0] for path in cache_folder().glob("*/arrays")))


def test_the_longest_unused_goes_first_and_can_be_made_again():
    for key in "abac":
        use(key)
    assert (kept(), size_bytes(cache_folder()) < 1e6) == ("ac", True)
    assert (use("b")[0].samples.sum(), kept()) == (100_000, "bc")


def test_what_is_open_stays_even_past_the_limit():
    held = [use(key)[0].samples[:10] for key in "abc"]
    assert kept() == "abc"
    del held[1:]
    use("d")
    assert (kept(), held[0].sum()) == ("ad", 10)


def test_another_process_keeps_its_entry_until_it_dies():
    use("a")
    code = (
        "from fairtone.corpus.cache import cached_examples\n"
        "held = cached_examples('a', None); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as job:
        job.stdout.readline()
        trim(0)
        assert kept() == "a"
        job.kill()
    trim(0)
    assert kept() == ""


def test_an_entry_that_is_being_written_stays_and_a_dead_writers_goes():
    (left := cache_folder() / "z-v1" / ".1.partial").mkdir(parents=True)
    (left / "samples.bin").write_bytes(b"half")

    def make():
        yield Example(np.ones(100_000))
        trim(0)
        yield Example(np.ones(5))

    assert (use("a", make).sample_counts.tolist(), left.exists()) == ([100_000, 5], False)


@pytest.mark.parametrize("typed", ["lots", "-1", "nan"])
def test_a_bad_limit_is_refused_before_the_work(monkeypatch, typed):
    monkeypatch.setenv("FAIRTONE_CACHE_GB", typed)
    with pytest.raises(InputError, match=f"FAIRTONE_CACHE_GB is '{typed}'"):
        use("a", pytest.fail)
