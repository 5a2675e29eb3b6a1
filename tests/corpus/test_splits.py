"""Splits keep speakers apart and groups in proportion, and balanced test sets are balanced."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fairtone.corpus import library
from fairtone.corpus.manifest import Corpus, read_manifest
from fairtone.corpus.splits import assign_splits, write_splits
from fairtone.errors import InputError


def corpus_of(**columns):
    return Corpus(Path("m.csv"), (), pd.DataFrame(columns).astype(str))


def people(women, men, clips_each=4, **columns):
    speakers = np.repeat(np.arange(women + men), clips_each)
    return corpus_of(speaker=speakers, gender=np.where(speakers < women, "f", "m"), **columns)


def table(corpus, splits, by):
    return pd.crosstab(corpus.rows[by], splits.names)


def are_apart(corpus, splits):
    used = splits.names[splits.names != ""]
    return used.groupby(corpus.rows["speaker"]).nunique().max() == 1


def test_speakers_are_apart_and_each_group_gets_its_shares():
    corpus = people(10, 30)
    splits = assign_splits(corpus)
    assert are_apart(corpus, splits)
    assert table(corpus, splits, "gender").to_dict("index") == {
        "f": {"train": 28, "valid": 4, "test": 8},
        "m": {"train": 84, "valid": 12, "test": 24},
    }
    assert not splits.warnings


def test_the_seed_decides():
    first, again, other = (assign_splits(people(10, 10), seed=seed).names for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_shares_hold_for_speakers_of_very_different_sizes():
    rng = np.random.default_rng(0)
    speakers = np.repeat(np.arange(120), np.ceil(rng.lognormal(2, 1.2, 120)).astype(int))
    corpus = corpus_of(speaker=speakers, gender=speakers % 4 == 0, label=speakers % 3)
    splits = assign_splits(corpus, valid_share=0.15, test_share=0.25)
    assert are_apart(corpus, splits)
    for column in ("gender", "label"):
        counts = table(corpus, splits, column)[["train", "valid", "test"]]
        assert (
            np.abs(counts.div(counts.sum(axis=1), axis=0) - [0.6, 0.15, 0.25]).max(axis=None)
            < 0.04
        )


@pytest.mark.parametrize("seed", range(3))
def test_a_group_of_three_reaches_every_split_and_one_of_two_is_named(seed):
    corpus = people(3, 12)
    assert table(corpus, assign_splits(corpus, seed=seed), "gender").min(axis=None) > 0
    warnings = assign_splits(people(2, 12), seed=seed).warnings
    assert warnings == ["The valid split has no clip whose gender is f."]


def test_given_splits_are_kept_and_new_clips_follow_their_speakers():
    given = ["test", "", "valid", "", "train", "test", *[""] * 14]
    corpus = people(5, 5, 2, split=given)
    splits = assign_splits(corpus)
    assert list(splits.names[:6]) == ["test", "test", "valid", "valid", "train", "test"]
    assert "" not in set(splits.names)
    assert "speaker '2' is in train and test" in splits.warnings[0]


def test_valid_is_carved_from_train_by_speaker_and_test_is_untouched():
    corpus = people(10, 10, split=np.where(np.arange(80) // 4 % 5, "train", "test"))
    splits = assign_splits(corpus)
    assert are_apart(corpus, splits)
    assert ((splits.names == "test") == (corpus.rows["split"] == "test")).all()
    assert list(table(corpus, splits, "gender")["valid"]) == [4, 4]
    assert splits.warnings == ["There was no valid split, so it took 8 clips from train."]


@pytest.mark.parametrize(
    ("speakers", "is_test", "reason"),
    [
        (3, np.arange(60) >= 40, "Train has 2 speakers, too few to hold one out"),
        (4, np.arange(80) % 20 >= 10, "Every speaker of train is in test too"),
    ],
)
def test_valid_is_taken_by_clip_where_no_speaker_can_be_spared(speakers, is_test, reason):
    corpus = people(0, speakers, 20, split=np.where(is_test, "test", "train"))
    splits = assign_splits(corpus)
    assert list(splits.names == "test") == list(is_test)
    counts = table(corpus, splits, "speaker").query("train > 0")
    assert ((counts["valid"] - (counts["train"] + counts["valid"]) / 8).abs() < 1).all()
    assert splits.warnings[0].startswith(reason)
    assert "same speakers as train" in splits.warnings[0]


def test_other_columns_can_be_kept_apart_in_place_of_speakers():
    corpus = people(1, 1, 20, initial=list("bbddffggkk") * 4, final=list("ao") * 20)
    splits = assign_splits(corpus, apart=["initial", "Final"])
    assert (
        splits.names.groupby([corpus.rows["initial"], corpus.rows["final"]]).nunique().max() == 1
    )
    assert splits.names.value_counts().to_dict() == {"train": 28, "test": 8, "valid": 4}
    assert "now in several splits: 0, 1" in splits.warnings[0]


def test_splitting_needs_no_audio_decoder():
    blocked = "import sys; sys.modules.update(av=None, soundfile=None)"
    subprocess.run([sys.executable, "-c", f"{blocked}; import fairtone.corpus.splits"], check=True)


def test_a_test_only_corpus_is_never_turned_into_training_data():
    splits = assign_splits(people(4, 4, split="test"))
    assert set(splits.names) == {"test"}
    assert "nothing is in train" in splits.warnings[0]


def test_clips_without_speakers_are_said_to_be_taken_as_independent():
    corpus = corpus_of(label=list("ab") * 20)
    splits = assign_splits(corpus)
    assert list(table(corpus, splits, "label")["test"]) == [4, 4]
    assert "40 clips had to be taken as independent" in splits.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "too few speakers: with 2 speakers to place, valid would be empty"),
        ({"valid_share": 10}, "add up to less than 1"),
        ({"test_share": float("nan")}, "add up to less than 1"),
        ({"by": ["gendr"]}, "Did you mean 'gender'"),
        ({"test_per_group": 2}, "needs groups"),
    ],
)
def test_what_cannot_be_done_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        assign_splits(people(1, 1), **options)


def test_two_speakers_suffice_without_valid():
    assert set(assign_splits(people(1, 1), valid_share=0).names) == {"train", "test"}


@pytest.fixture
def cities():
    """Oslo has 30 places and Rome 60, each with three clips of one of three scenes."""
    places = np.repeat(np.arange(90), 3)
    return corpus_of(speaker=places, city=np.where(places < 30, "Oslo", "Rome"), label=places % 3)


def test_a_balanced_test_set_is_equal_by_group_and_even_by_class(cities):
    splits = assign_splits(cities, ["city"], test_per_group=13)
    tested = cities.rows[splits.names == "test"]
    assert are_apart(cities, splits)
    for _, own in tested.groupby("city"):
        assert sorted(own["label"].value_counts()) == [4, 4, 5]
    assert "leaves out 10 clips" in splits.warnings[0]
    assert (splits.names == "valid").sum() > 15
    assert not splits.names.equals(assign_splits(cities, ["city"], 0.1, 0.2, 1, 13).names)


def test_a_given_test_split_is_only_thinned(cities):
    is_test = cities.rows["speaker"].astype(int).isin([0, 1, 2, 3, 6, 9, *range(30, 45)])
    cities.rows["split"] = np.where(is_test, "test", "train")
    splits = assign_splits(cities, ["city"], test_per_group=15)
    assert (splits.names[is_test] == "test").sum() == (splits.names == "test").sum() == 30
    assert "even in Oslo (3 to 9 clips a class)" in splits.warnings[0]
    with pytest.raises(InputError, match=r"cannot give 20 test clips.*: Oslo \(18\)\."):
        assign_splits(cities, ["city"], test_per_group=20)


def test_the_command_writes_a_manifest_that_moves_with_its_audio(
    choir, tmp_path, fairtone_command, edit
):
    edit("manifest.csv", "audio,split", "audio,part")
    code, out, messages = fairtone_command("corpus", "split", choir, "--out", choir / "split")
    assert (code, out.strip()) == (0, str(choir / "split" / "manifest.csv"))
    assert "Wrote 2 clips" in messages
    made = read_manifest(choir.rename(tmp_path / "moved") / "split")
    assert made.splits == ["train", "valid", "test"]
    assert [path.name for path in made.files[:2]] == ["ann.wav", "ann.csv"]
    assert list(made.rows["gender"]) == ["female", "male", "male", ""]


def test_an_upload_cannot_be_removed_from_under_its_split(choir):
    def write(corpus):
        return lambda folder: write_splits(corpus, assign_splits(corpus), folder)

    def upload(folder):
        choir.rename(folder)
        return library.Written(folder / "manifest.csv", "", [])

    original, _ = library.add_written("choir", upload)
    library.add_written("choir (split)", write(original.open()))
    with pytest.raises(InputError, match=r"'choir \(split\)' uses the files of 'choir'"):
        library.remove_corpus("choir")
    library.remove_corpus("choir (split)")
    library.remove_corpus("choir")
    assert len(library.list_corpora()) == 1


def test_the_names_of_one_gender_are_one_group():
    corpus = people(10, 10)
    corpus.rows.loc[:15, "gender"] = "female"
    splits = assign_splits(corpus, ["gender"], test_per_group=8)
    tested = corpus.rows["gender"][splits.names == "test"].str[0]
    assert tested.value_counts().to_dict() == {"f": 8, "m": 8}
