"""The default model's weights have changed. What an earlier release made with them still holds."""

import shutil

import fairtone
from fairtone.auditing.reopening import audited_corpus, audited_model
from fairtone.io.files import file_digest
from fairtone.io.folders import bundled
from fairtone.models import folders
from fairtone.models.folders import DEFAULT_MODEL, SOLO_MODEL, find_model
from fairtone.training.plan import make_recipe

RELEASED_NETWORK = {
    "low_midi": 30,
    "high_midi": 96,
    "encoder": "harmonic",
    "pitch_channels": 16,
    "timbre_channels": 48,
    "recurrent_units": 96,
    "dropout": 0.15,
}


def test_the_released_weights_still_ship():
    assert file_digest(find_model(SOLO_MODEL) / "model.safetensors").startswith("6287223e984e5446")


def test_a_released_run_goes_on_from_the_weights_that_it_started_from():
    recipe = {"init": DEFAULT_MODEL, "steps": 1}
    stored = make_recipe(recipe | {"network": RELEASED_NETWORK}, "a run")
    assert (stored.init, stored.network.tracker_channels) == (SOLO_MODEL, 0)
    written = make_recipe(recipe | {"network": {"recurrent_units": 96}}, "a released recipe")
    assert written.init == SOLO_MODEL
    new = make_recipe(recipe, "a recipe")
    assert new.init == make_recipe(new.model_dump(mode="json"), "its run").init == DEFAULT_MODEL


def test_an_earlier_audit_reopens_with_the_weights_that_it_scored(tmp_path, monkeypatch):
    shutil.copytree(find_model(SOLO_MODEL), tmp_path / "pretrained" / DEFAULT_MODEL)
    with monkeypatch.context() as earlier:
        earlier.setattr(folders, "bundled", lambda name: tmp_path / name)
        audit = fairtone.audit(DEFAULT_MODEL, bundled("assets") / "demo")
    assert audited_model(audit, audited_corpus(audit)).name == SOLO_MODEL
