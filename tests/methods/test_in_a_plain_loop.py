"""`fairtone.mitigation` as a user's own training loop calls it."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from scipy import signal
from torch import nn
from torch.nn.functional import cross_entropy

from fairtone import Audio, InputError, mitigation
from fairtone.interventions import measure

NAMES = ["erm", "group_dro", "adversarial", "ncal1", "ncal2"]


def vowel(pitch_hz, formant_ratio):
    """A synthetic neutral vowel: pulses through four resonances."""
    samples = np.diff(np.floor(np.arange(9601) * pitch_hz / 16_000))
    for center_hz in formant_ratio * np.array([500, 1500, 2500, 3500]):
        pole = np.exp((-np.pi * 110 + 2j * np.pi * center_hz) / 16_000)
        samples = signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, samples)
    samples = 0.1 * samples / samples.std() + np.random.default_rng(0).normal(0, 3e-4, 9600)
    return Audio(samples.astype(np.float32), 16_000)


def toy_rows(count, agreement):
    """A noisy feature tells the label, and a clean cue agrees with it in this share of rows."""
    labels = torch.randint(2, (count,))
    cues = labels.where(torch.rand(count) < agreement, 1 - labels)
    inputs = torch.randn(count, 8)
    inputs[:, 0] += 2 * labels - 1
    inputs[:, 1] = 0.2 * inputs[:, 1] + 1.5 * (2 * cues - 1)
    return inputs, labels, cues


def train_toy(name, agreement):
    """Return the accuracy where cue and label differ, and a linear probe's accuracy on the cue."""
    torch.manual_seed(1)
    encoder, head = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 16)), nn.Linear(16, 2)
    method = mitigation.create(name, groups=2)
    optimizer = torch.optim.Adam([*encoder.parameters(), *head.parameters()], 3e-3)
    for _ in range(800):
        inputs, labels, cues = toy_rows(128, agreement)
        features = encoder(inputs)
        groups = (cues != labels).long() if name == "group_dro" else cues
        loss = method(cross_entropy(head(features), labels, reduction="none"), groups, features)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    inputs, labels, cues = toy_rows(4000, 0.5)
    features = encoder(inputs).detach()
    is_right = (head(features).argmax(dim=1) == labels).float()
    design = np.c_[features.numpy(), np.ones(4000)]
    weights = np.linalg.lstsq(design[:2000], cues[:2000].numpy() - 0.5)[0]
    return is_right[labels != cues].mean(), np.mean(
        (design[2000:] @ weights > 0) == cues[2000:].numpy()
    )


def test_the_defaults_raise_a_minority_and_remove_a_cue():
    minority, probe = train_toy("erm", 0.95)
    assert train_toy("group_dro", 0.95)[0] > minority + 0.15
    accuracy, probe_after = train_toy("adversarial", 0.5)
    assert (probe > 0.95, probe_after < 0.6, accuracy > 0.8) == (True, True, True)


def call(method, head, groups=(0, 1, 2, -1), frames=(), **changes):
    torch.manual_seed(5)
    features = torch.randn(4, *frames, 6, requires_grad=True)
    labels, logits = torch.randint(3, (4, *frames)), head(features)
    losses = cross_entropy(logits.movedim(-1, 1), labels, reduction="none")
    given = {"losses": losses, "groups": torch.tensor(groups), "features": features}
    given |= {"labels": labels, "logits": logits, "head": head}
    return method(**given | changes), features


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("groups", [(0, 1, 2, -1), (1, 1, 1, 1), (-1, -1, -1, -1)])
def test_any_groups_in_a_batch_work_in_mixed_precision(name, groups):
    method = mitigation.create(name, groups=3)
    with torch.autocast("cpu", torch.bfloat16):
        loss, features = call(method, nn.Linear(6, 3), groups)
    loss.backward()
    assert loss.dtype == torch.float32 and features.grad.isfinite().all()
    assert features.grad.any(dim=1).all(), "an example with no group still counts"
    assert all(p.grad is None for p in method.parameters())


@pytest.mark.parametrize("name", NAMES)
def test_padding_gets_no_gradient(name):
    mask = torch.arange(5) < torch.tensor([[5], [3], [4], [1]])
    loss, features = call(
        mitigation.create(name, groups=3), nn.Linear(6, 3), frames=(5,), mask=mask
    )
    loss.backward()
    assert torch.equal(features.grad.any(dim=2), mask)


@pytest.mark.parametrize("name", NAMES[1:])
def test_its_state_dict_holds_all_that_it_has_learned(name):
    method, fresh, head = *(mitigation.create(name, groups=3) for _ in range(2)), nn.Linear(6, 3)
    first, _ = call(method, head)
    fresh.load_state_dict(safetensors.torch.load(safetensors.torch.save(method.state_dict())))
    for _ in range(2):
        assert (loss := call(method, head)[0]) == call(fresh, head)[0]
    assert loss != first
    before = deepcopy(method.eval().state_dict())
    call(method, head)
    torch.testing.assert_close(method.state_dict(), before, atol=0, rtol=0)


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_batch_that_overflows_does_not_spoil_the_method(name):
    method, head = mitigation.create(name, groups=3), nn.Linear(6, 3)
    call(method, head, losses=torch.full((4,), torch.inf), features=torch.full((4, 6), torch.inf))
    assert call(method, head)[0].isfinite()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("erm", {"losses": torch.tensor(1.0)}, "reduction='none'"),
        ("group_dro", {"losses": torch.ones(5)}, r"'groups' has the shape \(4,\), and needs \(5,"),
        ("group_dro", {"groups": (0, 1, 2, 3)}, "give 0 to 2, or -1"),
        ("group_dro", {"groups": (0.0, 1.0, 2.0, 0.0)}, "a whole number for each example"),
        ("adversarial", {"features": None}, "'features' is missing"),
        ("adversarial", {"features": torch.ones(4, 7)}, "the adversary takes 6"),
        ("adversarial", {"features": torch.ones(4, 2, 6), "mask": torch.ones(4, 3)}, "'mask' has"),
        ("ncal1", {"labels": None}, "needs the true labels"),
        ("ncal1", {"labels": torch.tensor([0, 1])}, "'labels' gives the shape"),
        ("ncal1", {"labels": torch.tensor([0, 1, 2, 300])}, "classes=N"),
    ],
)
def test_a_wrong_argument_is_named(name, change, message):
    method, head = mitigation.create(name, groups=3), nn.Linear(6, 3)
    call(method, head)
    with pytest.raises(InputError, match=message):
        call(method, head, **change)


def test_a_head_for_each_group_gives_their_mean_to_the_unknown():
    head, features = (
        mitigation.DomainIndependentHead(6, 3, groups=2),
        torch.randn(1, 6).expand(3, 6),
    )
    first, second, unknown = head(features, torch.tensor([0, 1, -1]))
    assert not torch.equal(first, second)
    torch.testing.assert_close([unknown, head(features)[0]], [(first + second) / 2] * 2)


def test_the_sampler_draws_groups_equally_and_keeps_the_unknown_share():
    groups = np.repeat([0, 2, -1], [1400, 200, 400])
    drawn = groups[list(mitigation.BalancedSampler(groups, torch.Generator().manual_seed(0)))]
    assert [np.mean(drawn == group) for group in (0, 2, -1)] == pytest.approx(
        [0.4, 0.4, 0.2], abs=0.04
    )


@pytest.mark.parametrize(("ratio", "semitones"), [(1.2, 0), (1, 5), (0.85, -3)])
def test_the_augmentation_moves_what_it_is_asked_to_and_keeps_padding(ratio, semitones):
    audio, ranges = vowel(120, 1), {"formant_ratio": (ratio,) * 2, "semitones": (semitones,) * 2}
    augmentation = mitigation.Augmentation(**ranges, gain_db=(-6, -6), chance=1)
    padded, count = torch.from_numpy(np.pad(audio.samples, (0, 900)))[None], len(audio.samples)
    [changed] = augmentation(padded, torch.tensor([count]))
    before, after = measure(audio), measure(Audio(changed[:count].numpy(), 16_000))
    assert after["pitch_midi"] - before["pitch_midi"] == pytest.approx(semitones, abs=0.3)
    assert before["tract_length_cm"] / after["tract_length_cm"] == pytest.approx(ratio, rel=0.05)
    assert after["level_db"] - before["level_db"] == pytest.approx(-6, abs=1.5)
    assert not changed[count:].any()
    assert augmentation.eval()(padded) is padded


def test_its_ranges_come_from_the_train_and_valid_speakers_alone():
    voices = [("train", "low", 120, 1)] * 3 + [
        ("valid", "high", 180, 1.2),
        ("test", "high", 400, 1.5),
    ]
    rows = [{"split": s, "voice": v, "audio": vowel(hz, ratio)} for s, v, hz, ratio in voices]
    ranges = mitigation.Augmentation.from_corpus(pd.DataFrame(rows), "voice").ranges
    assert ranges["semitones"] == pytest.approx((0, 7), abs=0.2)
    assert ranges["formant_ratio"] == pytest.approx((1, 1.2), abs=0.07)


def test_the_augmentation_reports_the_shift_that_it_applied():
    torch.manual_seed(0)
    audio = vowel(200, 1)
    augmentation = mitigation.Augmentation(semitones=(-12, 12), chance=1)
    changed = augmentation(torch.from_numpy(audio.samples).repeat(24, 1))
    pitches_midi = [measure(Audio(row.numpy(), 16_000))["pitch_midi"] for row in changed]
    applied = np.array(pitches_midi) - measure(audio)["pitch_midi"]
    reported = [change.semitones for change in augmentation.changes]
    assert applied == pytest.approx(reported, abs=0.03)
    assert np.ptp(reported) > 12
    with pytest.raises(InputError, match="floats"):
        augmentation(torch.ones(1, 100, dtype=torch.int16))


@pytest.mark.parametrize("name", NAMES)
def test_a_loop_may_validate_before_it_trains(name):
    method, head = mitigation.create(name, np.int64(2)).eval(), nn.Linear(4, 2)
    groups = torch.tensor([0, 1] * 4, dtype=torch.uint8)

    def loss():
        logits = head(features := torch.randn(8, 4))
        losses = cross_entropy(logits, groups.long(), reduction="none")
        return method(losses, groups, features, groups.long(), logits, head)

    with torch.inference_mode():
        loss()
    method.train()
    loss().backward()
    assert head.weight.grad.abs().sum() > 0


@pytest.mark.parametrize(
    "call",
    [
        lambda: mitigation.Augmentation()(torch.ones(2, 800), torch.tensor([1.0, 0.5])),
        lambda: mitigation.Augmentation(semitones=2),
        lambda: mitigation.Augmentation(chance=5),
        lambda: mitigation.BalancedSampler(["a", "b"]),
        lambda: mitigation.create("group_dro", 2, strength=-1),
        lambda: mitigation.create("ncal1", 2, strenght=1),
        lambda: mitigation.create("erm", 2, strength=1),
    ],
)
def test_arguments_that_cannot_be_meant_are_refused(call):
    with pytest.raises(InputError):
        call()
