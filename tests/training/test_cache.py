import shutil

import numpy as np
import pandas as pd
import pytest

from fairtone import InputError, load_audio
from fairtone.corpus.cache import cache_folder, cached_corpus
from fairtone.corpus.manifest import read_manifest
from fairtone.io.folders import bundled
from fairtone.io.notes.files import read_notes, read_pitch_track


@pytest.fixture
def folder(tmp_path):
    folder = shutil.copytree(bundled("assets") / "demo", tmp_path / "demo")
    rows = pd.read_csv(folder / "manifest.csv").iloc[5:9]
    rows.loc[6, "notes"] = rows.loc[7, "f0"] = None
    rows.to_csv(folder / "manifest.csv", index=False)
    return folder


def test_the_cache_gives_back_exactly_what_the_files_hold(folder):
    whole = cached_corpus(read_manifest(folder))
    for part in map(whole.split, ("train", "test")):
        for clip, example in zip(part.corpus.clips, part.examples, strict=True):
            np.testing.assert_array_equal(example.samples, load_audio(clip.audio).samples)
            assert (example.notes is None, example.track is None) == (not clip.notes, not clip.f0)
            if clip.notes:
                assert example.notes.to_dataframe().equals(read_notes(clip.notes).to_dataframe())
            if clip.f0:
                pitch_midi = read_pitch_track(clip.f0).pitch_midi
                np.testing.assert_array_equal(example.track.pitch_midi, pitch_midi)


def test_a_copy_is_not_decoded_again_and_a_change_is(folder, tmp_path):
    decoded = []

    def fingerprint(path):
        corpus = read_manifest(path)
        return cached_corpus(corpus, lambda clips: decoded.append(path) or clips).fingerprint

    first, copy = fingerprint(folder), shutil.copytree(folder, tmp_path / "copy")
    assert (fingerprint(copy), decoded) == (first, [folder])
    manifest = copy / "manifest.csv"
    manifest.write_text(manifest.read_text().replace(",train,", ",valid,", 1))
    assert fingerprint(copy) != first
    assert decoded == [folder]
    read_manifest(copy).clips[0].notes.write_text("onset_s,offset_s,pitch_midi\n")
    assert len(cached_corpus(read_manifest(copy)).examples[0].notes) == 0


def test_a_bad_recording_is_named_and_leaves_no_half_cache(folder):
    clip = read_manifest(folder).clips[-1]
    clip.audio.write_bytes(b"not audio")
    with pytest.raises(InputError, match=clip.audio.name):
        cached_corpus(read_manifest(folder))
    assert not list(cache_folder().rglob("*.bin"))
