"""Auditing a model that has a note head for each group."""

from dataclasses import replace

import torch
from fairtone.auditing.run import run_audit

from fairtone.auditing.shifts import with_shifts
from fairtone.auditing.systems import model_system
from fairtone.corpus.manifest import read_manifest
from fairtone.models.folders import DEFAULT_MODEL
from fairtone.models.transcription.networks.base import Heads
from fairtone.models.transcription.transcriber import read_transcriber


def test_each_clip_is_heard_by_its_own_groups_head(quartet):
    transcriber, model = read_transcriber(DEFAULT_MODEL), quartet / "deaf-to-men"
    transcriber.network.set_heads(Heads(("female", "male"), ("gender",)))
    with torch.no_grad():
        transcriber.network.head.bias[3:] -= 1000
    transcriber.save(model)

    corpus = read_manifest(quartet / "manifest.csv")
    system = model_system(model, corpus)
    audit = run_audit(corpus, "test", system)
    assert audit.clips["COnP"].tolist() == [1, 1, 0, 0]
    shifts = with_shifts(audit, replace(corpus, clips=corpus.clips[1:3]), system).shifts
    assert shifts.loc[shifts["semitones"] == 0, "score"].tolist() == [1, 0]
    assert model_system(model).name == "deaf-to-men (heads averaged)"
