"""The transcriber's losses. Each uses only the frames for which a clip has that label."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from fairtone.training.notes.batches import Batch
from fairtone.transcription.network import Outputs

_PITCH_SIGMA_SEMITONES = 0.3
# A note's pitch says only that the frame's is near it, which is enough to settle the octave.
_NOTE_PITCH_REACH_SEMITONES = 1.5
_ONSET_POSITIVE_WEIGHT = 1.5


def transcription_losses(outputs: Outputs, batch: Batch, bins_midi: Tensor) -> dict[str, Tensor]:
    """Return the weighted terms, whose sum is the loss."""
    onset, active, voiced, pitch_midi, note_pitch_midi = batch.targets
    log_chances = outputs.pitch_logits.log_softmax(dim=-1)

    def distance_from(target_midi: Tensor) -> tuple[Tensor, Tensor]:
        is_known = (target_midi >= bins_midi[0]) & (target_midi <= bins_midi[-1])
        return (bins_midi - target_midi.nan_to_num()[..., None]).abs(), is_known

    distance, has_pitch = distance_from(pitch_midi)
    bump = (-0.5 * (distance / _PITCH_SIGMA_SEMITONES) ** 2).clamp(min=-30).softmax(dim=-1)
    distance, in_note = distance_from(note_pitch_midi)
    near_note = log_chances.masked_fill(distance > _NOTE_PITCH_REACH_SEMITONES, -30).logsumexp(-1)
    return {
        "onset": 4
        * _binary(outputs.onset_logits, onset, batch.note_weights, _ONSET_POSITIVE_WEIGHT),
        "active": _binary(outputs.active_logits, active, batch.note_weights),
        "voiced": 0.5 * _binary(outputs.voiced_logits, voiced, 1.0),
        "pitch": _mean(-(bump * log_chances).sum(dim=-1), has_pitch),
        "note_pitch": 0.3 * _mean(-near_note, in_note & ~has_pitch),
        # Where nothing is sung no pitch should stand out, so that certainty means something.
        "no_pitch": 0.1 * _mean(-log_chances.mean(dim=-1), voiced == 0),
    }


def _binary(
    logits: Tensor, target: Tensor, weights: Tensor | float, positive_weight: float = 1.0
) -> Tensor:
    losses = binary_cross_entropy_with_logits(
        logits.float(),
        target.nan_to_num(),
        reduction="none",
        pos_weight=torch.tensor(positive_weight),
    )
    return _mean(losses, weights * ~target.isnan())


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / weights.sum().clamp(min=1)
