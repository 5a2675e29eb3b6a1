"""Faults that users of similar tools report, where no other file's subject covers them."""

import numpy as np
import pandas as pd
import pytest
import torch
from streamlit.testing.v1 import AppTest

from fairtone import Audio
from fairtone.frontends import create
from fairtone.io.audio import encode_audio
from fairtone.io.folders import bundled
from fairtone.models.transcription.decoding import Thresholds
from fairtone.models.transcription.transcriber import Transcriber
from signals import RATE_HZ, TUNE, melody
from tiny_networks import tiny_network


def test_the_app_and_the_command_give_the_same_notes(fairtone_command, tmp_path, monkeypatch):
    (take := tmp_path / "take.wav").write_bytes(encode_audio(melody(TUNE, 3, rate_hz=44_100)))
    fairtone_command("transcribe", take, "--out", tmp_path)
    written = pd.read_csv(tmp_path / "take.csv")[["onset_s", "offset_s", "pitch_midi"]]

    page = AppTest.from_file(
        bundled("app") / "views/transcribe/transcribe.py", default_timeout=60
    ).run()
    page.file_uploader[0].upload(take.name, take.read_bytes()).run()
    assert len(written) == len(TUNE)
    np.testing.assert_allclose(page.dataframe[0].value[written.columns], written, atol=1e-3)
    assert page.main.slider and not any(folded.slider for folded in page.expander)


@pytest.mark.parametrize("samples", [0, 1, 399])
def test_wav2vec2_takes_less_than_its_first_convolutions_need(samples, tmp_path):
    transcriber = Transcriber(tiny_network("wav2vec2", tmp_path), Thresholds())
    noise = np.random.default_rng(0).normal(size=samples).astype(np.float32)
    frames = transcriber.frames(Audio(noise, RATE_HZ))
    assert len(frames.onset) == 1 + samples // 320
    assert np.isfinite(frames.onset).all()


def test_learned_pcen_has_finite_gradients_over_ten_minutes_with_long_silences():
    pcen, energies = create("leaf", bands=3).compression, torch.zeros(1, 3, 60_000)
    energies[..., :100] = energies[..., 50_000:50_100] = 1e4
    energies.requires_grad_()
    gradients = torch.autograd.grad(pcen(energies).square().sum(), [energies, *pcen.parameters()])
    assert all(gradient.isfinite().all() and gradient.any() for gradient in gradients)
