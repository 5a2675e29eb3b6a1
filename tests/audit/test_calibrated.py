"""Auditing a model that has a note head for each group."""

import pandas as pd
import torch

from fairtone import audit
from fairtone.auditing.audit import open_corpus
from fairtone.models.folders import DEFAULT_MODEL
from fairtone.models.transcription.networks.base import Heads
from fairtone.models.transcription.transcriber import read_transcriber


def test_each_clip_is_heard_by_its_own_groups_head(quartet):
    transcriber, model = read_transcriber(DEFAULT_MODEL), quartet / "deaf-to-men"
    transcriber.network.set_heads(Heads(("female", "male"), ("gender",)))
    with torch.no_grad():
        transcriber.network.head.bias[3:] -= 1000
    transcriber.save(model)

    assert audit(model, quartet).clips["COnP"].tolist() == [1, 1, 0, 0]
    pair = open_corpus(quartet).subset(pd.Series([False, True, True, False]))
    curves = audit(model, pair, transpose=True).to_dict()["why"]["transposition"]
    assert [point["score"] for point in curves if not point["semitones"]] == [1, 0]

    manifest = quartet / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("Gender", "voice"))
    assert audit(model, quartet, by="voice").origin.system_name == "deaf-to-men (heads averaged)"
