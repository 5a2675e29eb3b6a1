"""The analysis of banks, against values worked out from their definitions."""

import numpy as np
import pytest
import torch

from fairtone import Audio, InputError
from fairtone.frontends import analysis, create
from frontends.signals import NAMES, RATE_HZ, tones, voice


def as_audio(clip):
    return Audio(clip[0].numpy(), RATE_HZ)


def responses(frontend, frequency_hz):
    """Each band's power response, with peak 1."""
    peaks = frontend.power_response(np.geomspace(20, RATE_HZ / 2, 4000)).max(axis=1, keepdims=True)
    return frontend.power_response(np.array(frequency_hz, dtype=float)) / peaks


def test_mels_resolution_is_the_papers_table_1_recomputed():
    """The step is 2840.02 / 41 mel, and df/dm = ln(10) (700 + f) / 2595."""
    mel, at_hz = create("mel"), [80, 100, 200, 250, 300, 400, 500]
    spacing_hz = [47.9, 49.2, 55.3, 58.4, 61.5, 67.6, 73.8]
    np.testing.assert_allclose(analysis.spacing_hz(mel, at_hz), spacing_hz, atol=0.1)
    assert analysis.resolution_deficit(mel, at_hz).round().tolist() == [60, 49, 28, 23, 20, 17, 15]


@pytest.mark.parametrize(
    ("name", "count", "spacing_hz"),
    [("bark", 5, 84), ("mel", 7, 61), ("erb", 8, 57), ("cqt", 32, 17.3), ("leaf", 12, 37.1)],
)
def test_allocation_and_spacing_where_voices_lie(name, count, spacing_hz):
    frontend = create(name)
    total = frontend.bands
    assert analysis.allocation(frontend) == analysis.Allocation(count, total, count / total)
    assert analysis.spacing_hz(frontend, 300) == pytest.approx(spacing_hz, rel=0.01)


def test_allocation_takes_any_range_with_both_ends():
    cqt = create("cqt", fmin_hz=100, bands=48)
    assert analysis.allocation(cqt, 100, 200).count == 13
    assert analysis.allocation(cqt, 0, 99).share == 0
    with pytest.raises(InputError, match="must not be above"):
        analysis.allocation(cqt, 500, 80)


def test_spacing_is_unknown_outside_the_bank():
    assert np.isnan(analysis.spacing_hz(create("cqt"), [20, 100, 5000])).tolist() == [1, 0, 1]
    assert np.isnan(analysis.spacing_hz(create("mel", bands=1), [1000])).all()


def test_analysis_follows_filters_that_have_moved():
    leaf = create("leaf", bands=4)
    with torch.no_grad():
        leaf.center_rad.copy_(2 * np.pi * torch.tensor([400, 100, 300, 200]) / RATE_HZ)
    assert analysis.allocation(leaf).share == 1
    assert analysis.spacing_hz(leaf, 250) == pytest.approx(100)
    assert responses(leaf, [400])[0, 0] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_responses_are_what_tones_meet(name):
    frontend = create(name)
    band = frontend.bands // 2
    center_hz, width_hz = analysis.filter_table(frontend).iloc[band]
    at_hz = center_hz + width_hz * np.linspace(-1.5, 1.5, 31)
    heard = frontend.energies(tones(at_hz))[:, band, 40:60].mean(dim=1).detach()
    np.testing.assert_allclose(responses(frontend, at_hz)[band], heard / heard.max(), atol=0.02)


def test_bandwidths_are_the_widths_at_half_power():
    def bandwidths_hz(frontend):
        return analysis.filter_table(frontend)["bandwidth_hz"].to_numpy()

    cqt, leaf, sincnet, mel = map(create, ("cqt", "leaf", "sincnet", "mel"))
    # A Hann window's is 1.44 cycles a window.
    hann_hz = 1.44 * cqt.center_hz * (2 ** (1 / 12) - 1)
    np.testing.assert_allclose(bandwidths_hz(cqt), hann_hz, rtol=0.02)
    gaussian_hz = np.sqrt(np.log(2)) * RATE_HZ / (np.pi * leaf.sigma_samples.detach().numpy())
    np.testing.assert_allclose(bandwidths_hz(leaf), gaussian_hz, rtol=0.01)
    # Cut-offs stand at half amplitude, and half power is 0.4 cycles a window inside each.
    pass_hz = 50 + sincnet.extra_width_hz.detach().numpy() - 2 * 0.4 * 40
    np.testing.assert_allclose(bandwidths_hz(sincnet)[30:-1], pass_hz[30:-1], rtol=0.02)
    # A wide triangle's is half its base, and a narrow one's is set by the window.
    assert bandwidths_hz(mel)[-2] == pytest.approx(np.diff(mel.center_hz)[-2:].mean(), rel=0.05)
    assert bandwidths_hz(create("mel", bands=128))[5] == pytest.approx(1.44 * 40, rel=0.1)


def test_the_response_to_a_shift_is_that_of_the_filters_own_slopes():
    leaf = create("leaf")
    before, after = responses(leaf, [440, 440 * 2 ** (50 / 1200)]).T
    stronger = np.maximum(before, after)
    is_voice = stronger > 1e-3 * stronger.max()
    expected_db = np.abs(10 * np.log10(after[is_voice] / before[is_voice])).mean()
    found = analysis.shift_responses_db({"leaf": leaf}, as_audio(tones([440], duration_s=5)))
    assert found["leaf"] == pytest.approx(expected_db, rel=0.05)


def test_a_quarter_tone_moves_mel_less_for_a_low_tone_and_cqt_alike():
    frontends = {name: create(name) for name in ("mel", "cqt")}
    low, high = (
        analysis.shift_responses_db(frontends, as_audio(tones([pitch_hz], duration_s=4)))
        for pitch_hz in (110, 440)
    )
    assert low["mel"] < high["mel"] / 2
    assert low["cqt"] == pytest.approx(high["cqt"], rel=0.15)


def test_no_shift_is_no_response_and_silence_has_none():
    frontends = {name: create(name) for name in NAMES}
    unshifted = analysis.shift_responses_db(frontends, as_audio(voice(duration_s=0.5)), cents=0)
    assert max(unshifted.values()) < 0.01
    for samples in (0, 100, RATE_HZ):
        silence = as_audio(torch.zeros(1, samples))
        assert analysis.shift_responses_db(frontends, silence) == dict.fromkeys(NAMES)


def test_the_shift_response_is_taken_where_the_singing_is():
    frontends, note = {"mel": create("mel")}, voice(220.0)
    late = torch.nn.functional.pad(note, (60 * RATE_HZ, RATE_HZ))
    found, expected = (analysis.shift_responses_db(frontends, as_audio(x)) for x in (late, note))
    assert found == pytest.approx(expected, rel=0.05)


def test_a_shift_at_the_wrong_rate_or_size_is_explained():
    audio = as_audio(voice())
    with pytest.raises(InputError, match="at 16000 Hz but mel expects 8000 Hz"):
        analysis.shift_responses_db({"mel": create("mel", sample_rate_hz=8000)}, audio)
    with pytest.raises(InputError, match="cents must be from"):
        analysis.shift_responses_db({"mel": create("mel")}, audio, cents=5000)
