import numpy as np
import pandas as pd
import pytest
import torch

from fairtone import InputError
from fairtone.frontends import LABELS
from fairtone.io.runs import Run, create_run
from fairtone.models.recognition.recogniser import load_recogniser
from fairtone.studies.benchmark import Benchmark, score_benchmark
from fairtone.studies.scores import disparate_impact
from fairtone.training import loop
from fairtone.training.plan import read_plan, recipe_toml
from fairtone.training.recognition import TextTrainer
from fairtone.training.running import train_run


def rewritten(manifest, name, change):
    path = manifest.with_name(f"{name}.csv")
    change(pd.read_csv(manifest, dtype=str)).to_csv(path, index=False)
    return path


def test_ctc_learns_to_spell_syllables(trained):
    results = trained["text"].table("results")
    assert set(results["split"]) == {"valid", "test"}
    assert (results["hypothesis"] == results["text"]).mean() > 0.9
    assert trained["text"].record["measures"]["tonal_share"] == 1


def test_scenes_are_scored_by_city_and_by_region(trained):
    benchmark = Benchmark("scenes", (trained["classes"],), is_bundled=False)
    cities = score_benchmark(benchmark, benchmark.groupings[0])
    assert (cities.by, cities.metric) == ("city", "accuracy")
    scores = {city: group.score for city, group in cities.gaps["mel"].groups.items()}
    assert scores == {"Helsinki": 1, "Lisbon": 1, "London": 1, "Lyon": 0}
    regions = score_benchmark(benchmark, "region")
    assert (regions.unit, regions.group_sizes) == ("city", {"Europe-1": 2, "Europe-2": 2})
    found = regions.gaps["mel"]
    assert (found.worst_group, found.gap) == ("Europe-2", 0.5)
    assert disparate_impact(found) == 0.5
    assert found.p_value > 0.05


@pytest.mark.parametrize("frontend", ["leaf", "sincnet"])
def test_filters_move_by_the_same_step_whatever_their_unit(train, syllables, frontend):
    settings = {"task": "text", "steps": 1, "schedule": "constant", "weight_decay": 10.0}
    run = train(syllables, frontend={"name": frontend}, **settings)
    measures = run.record["measures"]
    moved_hz = np.subtract(measures["end_center_hz"], measures["start_center_hz"])
    # Adam's first step is its rate: 0.001 radians a sample. SincNet's width adds or takes half.
    assert 0.45 * 2.55 < np.median(np.abs(moved_hz)) < 1.55 * 2.55
    assert np.abs(moved_hz).max() < 4
    saved_hz = load_recogniser(run.folder).network.frontend.center_hz
    np.testing.assert_allclose(saved_hz, measures["end_center_hz"], atol=0.01)


def test_a_clip_gets_a_class_of_its_own_collection(train, scenes):
    def collections(rows):
        return rows.assign(label=rows["region"] + rows["label"], collection=rows["region"])

    run = train(rewritten(scenes, "music", collections), task="classes", within="Collection")
    results = run.table("results")
    assert (results["predicted"].str[:8] == results["collection"]).all()
    assert score_benchmark(Benchmark("music", (run,), is_bundled=False)).metric == "macro-F1"


def test_a_recipe_says_whether_case_sets_classes_apart(train, scenes):
    def chords(rows):
        return rows.assign(label=rows["label"].map({"park": "Cm7", "tram": "CM7"}))

    manifest = rewritten(scenes, "chords", chords)
    with pytest.raises(InputError, match="class_case"):
        train(manifest, task="classes")
    for class_case, count in ("keep", 2), ("ignore", 1):
        run = train(manifest, class_case, task="classes", class_case=class_case)
        assert len(load_recogniser(run.folder).config.symbols) == count


def test_init_keeps_the_outputs_of_shared_symbols(train, trained, syllables):
    start = trained["text"].folder
    other = rewritten(syllables, "other", lambda rows: rows.assign(text=rows["text"] + "0"))
    run = train(other, task="text", init=str(start), steps=1, learning_rate=1e-9)
    before, after = load_recogniser(start), load_recogniser(run.folder)
    assert after.config.symbols == ["0", *before.config.symbols]
    old, new = (model.network.head.weight.unflatten(0, (4, -1)) for model in (before, after))
    torch.testing.assert_close(new[:, [0, 2, 3, 4, 5]], old)
    convolutions = (model.network.backend.convolutions[0][0].weight for model in (before, after))
    torch.testing.assert_close(*convolutions)


def test_clips_with_no_label_or_too_long_a_text_do_not_stop_a_run(train, syllables):
    def damaged(rows):
        rows.loc[[0, 31], "text"] = ""
        rows.loc[1:4, "text"] = ["ao" * 99, "...", "?", "a"]
        return rows

    run = train(rewritten(syllables, "damaged", damaged), task="text")
    assert len(run.table("results")) == 15
    assert np.isfinite(run.table("curves")["value"]).all()


def test_what_cannot_work_is_refused_before_training(train, trained, scenes, syllables):
    start = str(trained["text"].folder)
    cases = {
        "no train clip has a 'text'": (scenes, {"task": "text"}),
        "no 'collection' column": (scenes, {"task": "classes", "within": "collection"}),
        "Did you mean 'leaf'": (scenes, {"task": "classes", "frontend": {"name": "LEAF"}}),
        "bands must be": (scenes, {"task": "classes", "frontend": {"bands": 0}}),
        "has preset = small": (syllables, {"task": "text", "init": start, "preset": "paper"}),
        "for the task 'text', not 'classes'": (scenes, {"task": "classes", "init": start}),
    }
    for number, (message, (manifest, settings)) in enumerate(cases.items()):
        with pytest.raises(InputError, match=message):
            train(manifest, f"run{number}", **settings)


@pytest.mark.parametrize("name", ["benchmark-speech", "benchmark-scenes"])
def test_the_papers_recipes_train(name, scenes, syllables):
    manifest = syllables if name == "benchmark-speech" else scenes
    plan = read_plan(name, [manifest], ["epochs=1", "batch_size=16", "compute.device=cpu"])
    assert [planned.recipe.frontend.name for planned in plan] == [n for n in LABELS if n != "dual"]
    run = create_run(name, recipe_toml(plan[0].recipe))
    train_run(run)
    assert run.record["measures"]["parameters"]["backend"] == 5_162_944
    assert "test" in set(run.table("results")["split"])


def test_a_stopped_run_ends_as_an_unbroken_one(train, syllables, monkeypatch):
    settings = {"task": "text", "steps": 4, "frontend": {"name": "leaf"}}
    whole = train(syllables, "whole", **settings)
    step = TextTrainer.step

    def stop_at_the_third(task, batch, number):
        if number == 3:
            raise KeyboardInterrupt
        return step(task, batch, number)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TextTrainer, "step", stop_at_the_third)
        train(syllables, "stopped", **settings)
    resumed = Run(whole.folder.with_name("stopped"))
    train_run(resumed)
    assert resumed.record["measures"] == whole.record["measures"]
    assert len({(run.folder / "model.safetensors").read_bytes() for run in (whole, resumed)}) == 1


def test_a_checkpoint_of_format_1_with_the_network_alone_resumes(train, syllables, monkeypatch):
    def unprefixed(weights):
        return {name.removeprefix("network."): values for name, values in weights.items()}

    def write_format_1_and_stop(path, state):
        history = state["history"] | {"best_weights": unprefixed(state["history"]["best_weights"])}
        old = {"model": unprefixed(state["model"]), "memory": {}, "history": history}
        write(path, old | {"optimizers": state["optimizers"]})
        raise KeyboardInterrupt

    settings = {"task": "text", "steps": 4, "validate_every_steps": 2, "keep": "best"}
    whole, write = train(syllables, "whole", **settings), loop.write_checkpoint
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "FORMAT_VERSION", 1)
        patch.setattr(loop, "write_checkpoint", write_format_1_and_stop)
        train(syllables, "stopped", **settings)
    train_run(resumed := Run(whole.folder.with_name("stopped")))
    assert resumed.table("curves").equals(whole.table("curves"))
    assert len({(run.folder / "model.safetensors").read_bytes() for run in (whole, resumed)}) == 1


def test_init_keeps_the_characters_that_the_new_corpus_lacks(train, trained, syllables):
    start = trained["text"].folder
    other = rewritten(syllables, "fewer", lambda rows: rows.assign(text="a"))
    run = train(other, task="text", init=str(start), steps=1)
    assert load_recogniser(run.folder).config.symbols == load_recogniser(start).config.symbols


@pytest.mark.parametrize("steps", [0, 1])
def test_init_keeps_its_classes_and_with_no_steps_gains_none(train, trained, scenes, steps):
    start = trained["classes"].folder
    classes = load_recogniser(start).config.symbols
    other = rewritten(scenes, "renamed", lambda rows: rows.replace({"label": {classes[0]: "new"}}))
    run = train(other, task="classes", init=str(start), steps=steps)
    expected = {*classes, "new"} if steps else set(classes)
    assert set(load_recogniser(run.folder).config.symbols) == expected


def test_a_released_run_resumes_with_the_characters_that_it_began_with(
    train, trained, syllables, monkeypatch
):
    def write_and_stop(path, state):
        write(path, state)
        raise KeyboardInterrupt

    other = rewritten(syllables, "fewer", lambda rows: rows.assign(text="a"))
    settings = {"task": "text", "init": str(trained["text"].folder), "keeps_symbols": False}
    settings |= {"steps": 2, "validate_every_steps": 1}
    whole, write = train(other, "whole", **settings), loop.write_checkpoint
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "write_checkpoint", write_and_stop)
        train(other, "stopped", **settings)
    recipe = whole.folder.with_name("stopped") / "recipe.toml"
    before, key, after = recipe.read_text().partition("keeps_symbols = false\n")
    assert key, "the releases did not write this key"
    recipe.write_text(before + after)
    train_run(resumed := Run(recipe.parent))
    assert load_recogniser(resumed.folder).config.symbols == ["a"]
    assert len({(run.folder / "model.safetensors").read_bytes() for run in (whole, resumed)}) == 1
