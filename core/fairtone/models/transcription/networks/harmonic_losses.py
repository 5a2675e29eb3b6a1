"""The bundled network's losses. Each uses only the frames for which a clip has that label."""

from torch import Tensor

from fairtone.mitigation.batch import LossTerm
from fairtone.models.transcription.networks.base import binary_term

_PITCH_SIGMA_SEMITONES = 0.3
# A note's label only says that a frame's pitch is near it, but that is enough to fix the octave.
_NOTE_PITCH_REACH_SEMITONES = 1.5
_ONSET_POSITIVE_WEIGHT = 1.5


def harmonic_losses(
    logits: Tensor, pitch_logits: Tensor, targets: Tensor, note_weights: Tensor, bins_midi: Tensor
) -> dict[str, LossTerm]:
    onset, active, voiced, pitch_midi, note_pitch_midi = targets
    onset_logits, active_logits, voiced_logits = logits.unbind(-1)
    log_probs = pitch_logits.log_softmax(dim=-1)
    has_pitch, in_note = (
        (midi >= bins_midi[0]) & (midi <= bins_midi[-1]) for midi in (pitch_midi, note_pitch_midi)
    )
    distance = (bins_midi - note_pitch_midi.nan_to_num()[..., None]).abs()
    near_note = log_probs.masked_fill(distance > _NOTE_PITCH_REACH_SEMITONES, -30).logsumexp(-1)
    return {
        "onset": binary_term(
            onset_logits, onset, note_weights, positive_weight=_ONSET_POSITIVE_WEIGHT, scale=4
        ),
        "active": binary_term(active_logits, active, note_weights),
        "voiced": binary_term(voiced_logits, voiced, 1.0, scale=0.5),
        "pitch": LossTerm(
            -(gaussian_pitch_target(pitch_midi, bins_midi) * log_probs).sum(dim=-1), has_pitch
        ),
        "note_pitch": LossTerm(-near_note, in_note & ~has_pitch, 0.3),
        # The distribution should be flat in unvoiced frames, so that a peak's height measures
        # confidence.
        "no_pitch": LossTerm(-log_probs.mean(dim=-1), voiced == 0, 0.1),
    }


def gaussian_pitch_target(pitch_midi: Tensor, bins_midi: Tensor) -> Tensor:
    distance = bins_midi - pitch_midi.nan_to_num()[..., None]
    return (-0.5 * (distance / _PITCH_SIGMA_SEMITONES) ** 2).clamp(min=-30).softmax(dim=-1)
