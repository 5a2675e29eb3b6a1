"""The default model's weights have changed. What an earlier release made with them still holds."""

import json

import pytest

from fairtone.auditing.reopening import audited_corpus, audited_model
from fairtone.auditing.store import saved_results
from fairtone.io.files import file_digest
from fairtone.jobs import create_experiment
from fairtone.models.folders import DEFAULT_MODEL, SOLO_MODEL, find_model
from fairtone.training.plan import make_recipe
from fairtone.upgrade import upgrade_home
from shell import run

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


@pytest.mark.parametrize("version", ["4f7e20a"])
def test_an_earlier_audit_goes_on_with_the_weights_that_it_scored(frozen, home):
    """The release's own record of an audit, with the default model's name in it."""
    path = min(home.glob("audits/*/notes-*/audit.json"))
    record = json.loads(path.read_bytes())
    assert record["format_version"] == 1 and "model_fingerprint" not in record
    path.write_text(json.dumps(record | {"model": DEFAULT_MODEL, "system_name": DEFAULT_MODEL}))
    (path.parent / "shifts.csv").write_text((path.parent / "shifts.csv").read_text().split()[0])
    upgrade_home()
    title = f"{DEFAULT_MODEL} on choir (synthetic), test split"
    audit = saved_results([])[title][1].regrouped(["gender"])
    assert audited_model(audit, audited_corpus(audit)).name == SOLO_MODEL

    job, lock = create_experiment("transpose", audit)
    lock.close()
    run(f"jobs resume {job.id} --wait")
    assert job.runs[0].recipe["init"] == SOLO_MODEL
    audit = saved_results([])[title][1].regrouped(["gender"])
    assert audit.to_dict()["why"]["transposition"]
    assert audited_model(audit, audited_corpus(audit)).name == SOLO_MODEL
