import json

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch

from fairtone.corpus.manifest import read_manifest
from fairtone.frontends import create
from fairtone.studies.probes.abx import ALL_TASKS, AbxRun, AbxTask, draw_triples, run_abx
from fairtone.studies.probes.answers import answer, dtw_distances, spectral_shapes


def plain_warping(first, second):
    costs = 1 - torch.cosine_similarity(first[:, None], second[None], dim=2).numpy()
    totals = np.full(np.add(costs.shape, 1), np.inf)
    for (i, j), cost in np.ndenumerate(costs):
        straight = min(totals[i, j + 1], totals[i + 1, j]) + cost
        totals[i + 1, j + 1] = min(straight, totals[i, j] + 2 * cost) if i or j else cost
    return totals[-1, -1] / (sum(costs.shape) - 1)


def test_warping_agrees_with_the_plain_recurrence_at_every_length():
    torch.manual_seed(0)
    sequences = [torch.randn(frames, 6) for frames in (1, 2, 7, 8, 9, 30)]
    pairs = np.array([(a, b) for a in range(6) for b in range(6)])
    expected = [plain_warping(sequences[a], sequences[b]) for a, b in pairs]
    assert dtw_distances(sequences, pairs) == pytest.approx(expected, abs=1e-5)


def test_a_tie_earns_half():
    x, other = torch.eye(3)[:1], torch.eye(3)[1:2]
    marks = answer([x, x.clone(), other], np.array([[1, 2, 0], [2, 1, 0], [2, 2, 0]]))
    assert marks.tolist() == [1, 0, 0.5]


def test_features_ignore_level_and_batch_mates():
    sound = np.random.default_rng(0).standard_normal(9000).astype(np.float32) / 10
    [alone] = spectral_shapes(create("mel"), [sound[:3000]])
    quieter, _ = spectral_shapes(create("mel"), [sound[:3000] / 8, sound])
    assert torch.allclose(alone, quieter, atol=1e-2)


@pytest.mark.parametrize("task", ALL_TASKS)
def test_triples_are_minimal_pairs_with_x_in_another_context(syllables, task):
    rows = read_manifest(syllables).rows
    triples = draw_triples(rows, task)
    a, b, x = (rows.loc[side].reset_index() for side in triples.T)
    assert set(triples[:, 2]) == set(rows.index)
    assert a[task.on].equals(x[task.on]) and (a[task.on] != b[task.on]).all()
    for column in ("speaker", task.shared, task.varied):
        assert a[column].equals(b[column])
    assert a[task.shared].equals(x[task.shared])
    assert (a[task.varied] != x[task.varied]).all()
    assert ((a["speaker"] != x["speaker"]) == task.across).all()
    shuffled = draw_triples(rows.sample(frac=1, random_state=1), task)
    assert np.array_equal(shuffled, triples)


def test_clear_contrasts_are_found_and_shuffled_labels_are_not(syllables, edited):
    for run in run_abx(read_manifest(syllables), ALL_TASKS[:3], ["mel"]):
        assert run.scores["mel"].mean() > 0.9
    random = np.random.default_rng(0)
    shuffled = edited(lambda rows: rows.assign(audio=random.permutation(rows["audio"])))
    [run] = run_abx(read_manifest(shuffled), [AbxTask("final")], ["mel"])
    assert run.scores["mel"].mean() == pytest.approx(0.5, abs=0.12)


def test_intervals_over_syllables_cover_the_truth_when_a_set_moves_together():
    random, covered = np.random.default_rng(0), 0
    clips = pd.DataFrame({"speaker": "one", "final": np.repeat(np.arange(15), 20)})
    for _ in range(150):
        chances = random.uniform(0.6, 1, 15)[clips["final"]]
        right = pd.DataFrame({"mel": random.binomial(8, chances)})
        run = AbxRun(AbxTask("tone"), False, clips, right, np.full(300, 8))
        found = run.over_syllables().gaps["mel"].overall_estimate
        covered += found.low <= 0.8 <= found.high
    assert 0.9 <= covered / 150 < 1


def test_json_has_the_shape_of_an_audit(fairtone_command, syllables):
    options = "--on", "tone", "--across", "--frontend", "CQT", "--frontend", "mel", "--json"
    code, out, messages = fairtone_command("abx", syllables, *options, "--by", "Register")
    result = json.loads(out)
    assert code == 0 and "synthetic" in messages
    assert list(result["metrics"]) == ["mel", "cqt"]
    assert (result["across"], result["synthetic"]) == (True, True)
    mel, cqt = result["metrics"].values()
    low, high = mel["groups"]["low"], mel["groups"]["high"]
    assert (low["clips"], low["speakers"]) == (36, 2)
    assert low["low"] < low["score"] < low["high"]
    assert mel["gap"] == pytest.approx(abs(high["score"] - low["score"]))
    assert {"worst_group", "worst_score", "ratio", "p_value"} <= set(mel)
    change = cqt["over_speakers"]["against_mel"]["value"]
    assert change == pytest.approx(cqt["overall"] - mel["overall"])


def test_one_speaker_gives_no_interval_over_speakers(fairtone_command, edited):
    path = edited(lambda rows: rows[rows["speaker"] == "cal"].drop(columns="speaker"))
    _, out, messages = fairtone_command("abx", path, "--on", "final", "--json")
    found = json.loads(out)["metrics"]["erb"]
    assert "taken as one speaker's" in messages
    assert (found["gap"], found["over_speakers"]["overall"]["low"]) == (None, None)
    assert found["over_syllables"]["overall"]["low"] < found["overall"]
    assert "this speaker alone" in " ".join(
        fairtone_command("abx", path, "--on", "tone")[1].split()
    )


def test_a_gap_between_kinds_of_people_is_never_tested_over_syllables(syllables, edited):
    path = edited(lambda rows: rows[rows["speaker"] != "dan"])
    [run] = run_abx(read_manifest(path), [AbxTask("tone")], ["mel"])
    by_register = run.by_group(["register"])
    assert (by_register.unit, by_register.first.p_value) == ("speaker", None)
    assert run.by_group(["speaker"]).unit == "final"
    unnamed = read_manifest(edited(lambda rows: rows.drop(columns="speaker")))
    [run] = run_abx(unnamed, [AbxTask("tone")], ["mel"])
    gaps = run.by_group(["register"]).first
    assert gaps.gap is not None and (gaps.gap_low, gaps.p_value) == (None, None)


@pytest.mark.parametrize("by", ["bark", "tone", "final", "audio", "bark,speaker", "age:2"])
def test_any_column_can_be_grouped_by(fairtone_command, edited, by):
    def change(rows):
        rows.loc[0, "initial"] = rows.loc[5, "register"] = ""
        return rows.rename(columns={"register": "bark"}).assign(age=rows.index)

    options = "--on", "tone", "--frontend", "mel,bark", "--by", by
    code, out, _ = fairtone_command("abx", edited(change), *options)
    assert code == 0 and "p of change" in out
    assert "Left out for an empty speaker, initial, final or tone: 1 clip" in out


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows, ["--on", "tones"], "Did you mean 'tone'?"),
        (lambda rows: rows, ["--frontend", "sinknet"], "Did you mean 'sincnet'?"),
        (lambda rows: rows, ["--by", "registre"], "Did you mean 'register'?"),
        (lambda rows: rows, ["--split", "test"], "has no 'test' split"),
        (lambda rows: rows.drop(columns="final"), [], "gives no final"),
        (lambda rows: rows[rows["tone"] == "1"], [], "has no ABX triple for the tone"),
        (lambda rows: rows[rows["speaker"] == "ann"], ["--across"], "has one speaker"),
        (lambda rows: rows.assign(tone=[""] * 71 + ["1"], final=["a"] + [""] * 71), [], "no ABX"),
    ],
)
def test_bad_input_gets_one_message(fairtone_command, edited, change, options, message):
    code, out, messages = fairtone_command("abx", edited(change), "--on", "tone", *options)
    assert (code, out) == (2, "") and message in messages


def test_every_clip_that_is_no_syllable_is_named(fairtone_command, edited, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(4000), 16000)
    soundfile.write(tmp_path / "long.wav", np.sin(np.arange(64000)), 16000)
    path = edited(lambda rows: rows.replace(list(rows["audio"][3:5]), ["quiet.wav", "long.wav"]))
    code, _, messages = fairtone_command("abx", path, "--on", "tone")
    assert (
        code == 2 and "quiet.wav is silent" in messages and "long.wav sounds for 4.0 s" in messages
    )
