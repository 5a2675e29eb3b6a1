import pandas as pd
import pytest
import torch

import fairtone
from frontends.signals import voice

CLIP_SAMPLES = 32_000
CORPUS_OF = {"speech": "common_voice", "singing": "mir1k"}


@pytest.fixture(scope="session", params=["synthetic", *CORPUS_OF])
def clips(request):
    """A low and a high voice, (2, samples). Only the synthetic pair needs no corpus."""
    if request.param == "synthetic":
        return torch.cat([voice(82.0), voice(330.0)])
    folder = request.getfixturevalue("corpora") / CORPUS_OF[request.param]
    manifest = pd.read_csv(folder / "manifest.csv").query("split == 'train'")
    middles = []
    for gender in ("male", "female"):
        path = manifest.loc[manifest["gender"] == gender, "audio"].iloc[0]
        samples = torch.tensor(fairtone.load_audio(folder / path).samples)
        middles.append(samples[(len(samples) - CLIP_SAMPLES) // 2 :][:CLIP_SAMPLES])
    return torch.stack(middles)
