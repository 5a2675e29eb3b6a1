import pytest

import planted


@pytest.fixture
def train(manifest, monkeypatch):
    monkeypatch.setattr("fairtone.training.notes.task.build_network", planted.LinearNetwork)
    batches = {}

    def run(name):
        method = {"name": name, "by": ["cue"], "strength": 0.2}
        task = planted.task(
            manifest,
            steps=400,
            batch_size=16,
            frames=12,
            learning_rate=3e-3,
            method=method,
        )
        for step in range(1, task.step_count + 1):
            if step not in batches:
                batches[step] = planted.batch(task, step)
            task.step(batches[step], step)
        task.model.eval()
        return task.measure()["probe"]["cue"], task.evaluate(task.data.valid[0])["results"]

    return run


def test_adversaries_remove_a_cue_that_a_fresh_probe_finds_after_erm(train):
    probe, results = train("erm")
    assert probe["score"] > 0.85
    assert (probe["chance"], probe["split"], probe["speakers"]) == (0.5, "valid", 4)
    assert probe["from_pitch"] == pytest.approx(0.5, abs=0.05)
    for name in ("adversarial", "ncal1", "ncal2"):
        after, own_results = train(name)
        assert after["score"] < 0.72, name
        assert own_results["COnP"].mean() > 0.9 * results["COnP"].mean(), name
