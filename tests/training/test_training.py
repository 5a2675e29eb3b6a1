import shutil

import librosa
import numpy as np
import pandas as pd
import pytest

from fairtone import InputError
from fairtone.notes import Notes
from fairtone.store.folders import bundled
from fairtone.training.bending import bend
from fairtone.training.examples import Example
from fairtone.training.loop import train
from fairtone.training.recipe import Recipe, read_recipe
from fairtone.transcription.transcriber import load_transcriber
from signals import RATE_HZ, melody


@pytest.mark.parametrize(("semitones", "seed"), [(-9, 0), (0, 1), (5, 2)])
def test_labels_follow_the_audio_when_it_is_bent(semitones, seed):
    rows = [(0.3 + beat, 1.1 + beat, 55 + beat) for beat in range(9)]
    example = Example(melody(rows, 10).samples, Notes(*np.array(rows).T), None)
    bent = bend(example, 1.2, 4 * RATE_HZ, semitones, np.random.default_rng(seed))
    notes = bent.notes[(bent.notes.onset_s > 0) & (bent.notes.offset_s < 4)]
    assert len(notes) >= 2
    for onset_s, offset_s, pitch_midi in notes.to_dataframe().values:
        part = bent.samples[round(onset_s * RATE_HZ) : round(offset_s * RATE_HZ)]
        f0_hz = librosa.yin(part, fmin=60, fmax=600, sr=RATE_HZ, frame_length=800, hop_length=80)
        assert np.median(librosa.hz_to_midi(f0_hz)) == pytest.approx(pitch_midi, abs=0.3)
    first_sound_s = np.argmax(np.abs(bent.samples) > 0.05) / RATE_HZ
    assert first_sound_s == pytest.approx(notes.onset_s[0], abs=0.015)


def test_training_learns_saves_and_never_opens_the_test_split(tmp_path, monkeypatch):
    monkeypatch.setattr("fairtone.training.loop._SYNTHETIC_VALID_CLIPS", 3)
    corpus = shutil.copytree(bundled("assets") / "demo", tmp_path / "demo")
    for test_clip in (corpus / "audio").glob("*1_1.flac"):
        test_clip.write_bytes(b"reading this would fail")
    manifest = pd.read_csv(corpus / "manifest.csv")
    manifest.loc[10:, "notes"] = None
    manifest.to_csv(corpus / "manifest.csv", index=False)
    recipe = Recipe(
        format_version=1,
        steps=40,
        batch_size=4,
        frames=50,
        learning_rate=0.01,
        validate_every_steps=20,
        network={"pitch_channels": 8, "timbre_channels": 4, "recurrent_units": 8},
        corpora=[{"manifest": "demo/manifest.csv", "share": 1, "self_label_from_step": 20}],
        synthetic={"clips": 2, "share": 1},
    )
    first, last = train(recipe, tmp_path)
    assert sum(last.losses.values()) < 0.8 * sum(first.losses.values())
    assert last.validation.loc["synthetic", "RPA"] > 0.5

    last.transcriber.save(tmp_path / "model")
    sung = melody([(0.2, 0.8, 60)], 1)
    reloaded = load_transcriber(tmp_path / "model").frames(sung)
    np.testing.assert_array_equal(reloaded.onset, last.transcriber.frames(sung).onset)


def test_the_bundled_model_comes_from_the_bundled_recipe():
    recipe = read_recipe(bundled("assets") / "recipes" / "fairtone-notes.toml")
    assert recipe == read_recipe(bundled("pretrained") / "fairtone-notes" / "recipe.toml")
    model = load_transcriber()
    assert (recipe.network, recipe.thresholds) == (model.network.config, model.thresholds)


def test_a_misspelt_setting_is_refused(tmp_path):
    text = (bundled("assets") / "recipes" / "fairtone-notes.toml").read_text()
    (tmp_path / "recipe.toml").write_text(text.replace("seed", "sead"))
    with pytest.raises(InputError, match=r"recipe\.toml is not a valid recipe\. sead"):
        read_recipe(tmp_path / "recipe.toml")
