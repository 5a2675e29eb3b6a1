"""One message names every bad file, before the slow work and with nothing left out."""

import json

import pytest

import fairtone
from fairtone import InputError
from fairtone.corpus.cache import cached_corpus
from fairtone.corpus.manifest import read_manifest

BAD = ["audio/b.wav", "notes/c.csv", "audio/d.wav"]


@pytest.fixture
def spoilt(quartet):
    for name in BAD:
        (quartet / name).write_text("nonsense")
    return quartet


def named(message, folder):
    lines = str(message).splitlines()[1:]
    return [line.split()[1].removeprefix(f"{folder}/") for line in lines]


def test_no_clip_is_scored_first(spoilt):
    with pytest.raises(InputError, match="There are 3 problems") as refusal:
        fairtone.audit(lambda _: pytest.fail("a clip was scored"), spoilt)
    assert named(refusal.value, spoilt) == BAD


def test_unreadable_clips_can_be_skipped_and_are_then_listed(audit, quartet):
    (quartet / "audio/b.wav").write_text("nonsense")
    (quartet / "audio/d.wav").unlink()
    code, out, said = audit("--skip-unreadable", "--json")
    found = json.loads(out)
    assert (code, list(found["skipped"])) == (0, ["audio/b.wav", "audio/d.wav"])
    assert [group["clips"] for group in found["metrics"]["COnP"]["groups"].values()] == [1, 1]
    assert "Left out as unreadable: 2 clips" in said


def test_a_rivals_bad_estimates_come_in_the_same_message(audit, spoilt):
    (spoilt / "system/a.csv").write_text("nonsense")
    code, out, said = audit("--against", spoilt / "system")
    assert (code, out, named(said, spoilt)) == (2, "", ["system/a.csv", *BAD])


def test_transposing_and_caching_name_them_all_too(fairtone_command, spoilt):
    code, _, said = fairtone_command("corpus", "transpose", spoilt, "--out", spoilt / "moved")
    assert (code, named(said, spoilt), (spoilt / "moved").exists()) == (2, BAD, False)
    with pytest.raises(InputError) as refusal:
        cached_corpus(read_manifest(spoilt))
    assert named(refusal.value, spoilt) == BAD


def test_so_does_labelling(fairtone_command, spoilt):
    (spoilt / "manifest.csv").write_text("audio\naudio/a.wav\naudio/b.wav\naudio/d.wav\n")
    code, _, said = fairtone_command("corpus", "label", spoilt, "--out", spoilt / "labelled")
    assert (code, named(said, spoilt)) == (2, ["audio/b.wav", "audio/d.wav"])


def test_missing_files_are_listed_up_to_a_screenful(tmp_path):
    (tmp_path / "manifest.csv").write_text("audio\n" + "".join(f"{n}.wav\n" for n in range(500)))
    with pytest.raises(InputError) as refusal:
        read_manifest(tmp_path)
    first, *listed, last = str(refusal.value).splitlines()
    assert (first, len(listed)) == ("There are 500 problems.", 20)
    assert "'19.wav' does not exist" in listed[-1] and "fairtone corpus check" in last
