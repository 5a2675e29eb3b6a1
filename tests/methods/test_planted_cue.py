import pytest

from dull_microphone import trainer

# Guessing for 60 singers lands this near to chance 19 times in 20.
CHANCE_MARGIN = 0.126


def test_adversaries_remove_a_cue_that_a_fresh_probe_finds_after_erm(tmp_path):
    # The settings were chosen with another seed.
    train = trainer(tmp_path, seed=1)
    before, _ = train("erm")
    # The score itself moves by a few points with the processor's rounding.
    assert before["score"] > 0.5 + CHANCE_MARGIN
    assert (before["chance"], before["split"], before["speakers"]) == (0.5, "valid", 60)
    assert before["from_pitch"] == pytest.approx(0.5, abs=0.02)
    for name in ("adversarial", "ncal1", "ncal2"):
        after, notes_score = train(name)
        assert after["score"] == pytest.approx(0.5, abs=CHANCE_MARGIN), name
        assert after["score"] < before["score"] - 0.1, name
        assert notes_score > 0.98, name
