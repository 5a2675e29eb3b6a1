import numpy as np
import pandas as pd
import pytest
import torch

import planted
from fairtone import InputError
from fairtone.models.base import NO_GROUP
from fairtone.training.methods import Groups, fit_attributes
from fairtone.training.notes.batches import NO_CLIP

ROWS = pd.DataFrame(
    {
        "gender": ["female", "male", "", "unknown"] * 3,
        "age": ["", *map(str, range(20, 75, 5))],
        "speaker": list(map(str, range(12))),
    }
)


def lopsided(manifest):
    """Of twelve train clips, eight are plain, two whistle, and two are unknown."""
    cues = ["plain"] * 8 + ["whistle"] * 2 + [""] * 8
    return planted.changed(manifest, "lopsided", lambda rows: rows.assign(cue=cues))


def test_attributes_are_read_from_other_clips_as_the_train_clips_define_them():
    terms = ["Gender", "age", "age:32/58", "speaker"]
    gender, age, bins, speaker = fit_attributes(ROWS, terms)
    others = pd.DataFrame({"gender": ["MALE", "other", "unknown"], "age": ["45", "", "32"]})
    np.testing.assert_equal(gender.read(others), [1, np.nan, np.nan])
    np.testing.assert_allclose(age.read(others), [0, np.nan, -13 / np.sqrt(250)])
    np.testing.assert_equal(bins.read(others), [1, np.nan, 1])
    assert len(speaker.classes) == 12
    assert np.isnan(speaker.read(others)).all()


def test_a_held_out_clip_falls_in_the_bin_whose_name_covers_it():
    [age] = fit_attributes(pd.DataFrame({"age": ["11", "12", "27", "28"]}), ["age:2"])
    assert age.classes == ["age under 20", "age 20 and over"]
    np.testing.assert_equal(age.read(pd.DataFrame({"age": ["19.5", "21", "99"]})), [0, 1, 1])


def test_groups_cross_the_attributes_and_cut_numbers_into_bins():
    groups = Groups(ROWS, ["gender", "age"])
    found = groups.read(ROWS)
    assert list(found != NO_GROUP) == [False, True, False, False] + [True, True, False, False] * 2
    assert groups.cells[found[1]]["gender"] == "male"
    assert len({cells["age:3"] for cells in groups.cells}) == 3


@pytest.mark.parametrize(
    ("by", "message"),
    [
        (["gendre"], "Did you mean 'gender'"),
        (["gender:3"], "is not a number"),
        (["age:x"], "does not describe bins"),
        (["age:99/"], "every train clip that has it is"),
    ],
)
def test_an_attribute_that_cannot_work_is_explained(by, message):
    with pytest.raises(InputError, match=message):
        Groups(ROWS, by)


def test_balanced_sampling_draws_the_groups_equally_and_keeps_the_unknown(manifest):
    task = planted.task(lopsided(manifest), method={"name": "balanced_sampling", "by": ["cue"]})
    clips = task.load_batch(1, range(600)).clips
    shares = np.histogram(clips, [0, 8, 10, 12])[0] / len(clips)
    assert shares == pytest.approx([5 / 12, 5 / 12, 2 / 12], abs=0.05)


def test_group_dro_moves_its_weight_to_the_group_with_the_highest_loss(manifest):
    method = {"name": "group_dro", "by": ["cue"], "strength": 2.0}
    task = planted.task(lopsided(manifest), batch_size=4, method=method)

    def loss(clips, values):
        groups = task.mitigation.groups_of(torch.tensor(clips))
        return float(task.method(torch.tensor(values), groups))

    # An excerpt of noise belongs to no group, and keeps its share of the batch.
    found = loss([0, 1, 8, NO_CLIP], [1.0, 3.0, 7.0, 12.0])
    plain, whistle = np.exp([0.2, 0.7]) / np.exp([0.2, 0.7]).sum()
    assert found == pytest.approx(3 / 4 * (2 * plain + 7 * whistle) + 12 / 4)
    # A group that misses a batch loses no weight by it.
    loss([0, 1, 2, 3], [9.0] * 4)
    assert task.method.log_weights.exp().tolist() == pytest.approx([plain, whistle])


def test_pitch_balancing_gives_both_groups_the_same_pitches(tmp_path):
    apart = planted.write_corpus(tmp_path / "apart", plain_midi=50, whistling_midi=62)

    def quartiles(name):
        batch = planted.task(apart, method={"name": name, "by": ["cue"]}).load_batch(1, range(400))
        pitches = [batch.targets[2][batch.clips % 2 == group] for group in (0, 1)]
        return np.array([np.quantile(sung[sung > 0], [0.25, 0.75]) for sung in pitches])

    assert np.diff(quartiles("erm"), axis=0) == pytest.approx(12, abs=1)
    assert quartiles("pitch_balancing") == pytest.approx(np.array([[53, 65]] * 2), abs=1.01)


@pytest.mark.parametrize(
    ("name", "by", "is_calibrated"),
    [
        ("domain_independent", "cue", False),
        ("domain_independent_calibrated", "cue", True),
        ("domain_independent_calibrated", "age:2", True),
    ],
)
def test_only_a_calibrated_model_scores_a_clip_with_its_groups_head(
    manifest, name, by, is_calibrated
):
    task = planted.task(manifest, method={"name": name, "by": [by]})
    with torch.no_grad():
        # Only the second group's head hears any onset, and it is outvoted in the mean.
        first, second = task.network.head.bias.chunk(2)
        first[0], second[0], second[1] = -100, 10, -10
        second[[2, 9]] = 10
    valid = task.data.valid[0]
    errors = task.evaluate(valid)["errors"]
    hears = (errors["missed"] < errors["notes"]).to_numpy()
    in_second = task.mitigation.groups.read(valid.rows) == 1
    assert in_second.any() and not in_second.all()
    assert list(hears) == list(in_second & is_calibrated)
