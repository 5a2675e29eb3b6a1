"""Converting real singing to a lower voice, with its labels.

Playing a woman's voice an octave lower also doubles the length of her vocal tract. The vocoder
moves pitch and formants separately.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from fairtone.corpus.synthetic.gestures import CONTROL_GRID
from fairtone.corpus.synthetic.singers import FORMANT_SCALE_PER_OCTAVE
from fairtone.corpus.synthetic.vocoder import analyse, resynthesise
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.io.notes import Notes

_LOW_VOICE_MIDI = (43, 56)
_NEIGHBOUR_FRAMES = 61
_SCOOP_SEMITONES, _OVERSHOOT_SEMITONES = 5, 3


def as_low_voice(
    samples: np.ndarray, notes: Notes, rng: np.random.Generator
) -> tuple[Audio, Notes]:
    """Move a recording so that its median note lies in the range of men's singing."""
    time_s = CONTROL_GRID.times_s(CONTROL_GRID.frame_count(len(samples)))
    written_midi = notes.pitch_midi[np.maximum(notes.onset_s.searchsorted(time_s) - 1, 0)]
    features = analyse(
        samples,
        minimum_filter1d(written_midi, _NEIGHBOUR_FRAMES) - _SCOOP_SEMITONES,
        maximum_filter1d(written_midi, _NEIGHBOUR_FRAMES) + _OVERSHOOT_SEMITONES,
    )
    semitones = rng.uniform(*_LOW_VOICE_MIDI) - np.median(notes.pitch_midi)
    formant_scale = FORMANT_SCALE_PER_OCTAVE ** (semitones / 12) * rng.uniform(0.95, 1.05)
    moved = features._replace(pitch_midi=features.pitch_midi + semitones)
    sung = resynthesise(moved, formant_scale, rng.uniform(-38, -20), rng)
    # The vocoder's windows spread each attack a little forwards.
    sung = np.pad(sung, (CONTROL_GRID.hop_samples, 0))
    return Audio(sung, SAMPLE_RATE_HZ), replace(notes, pitch_midi=notes.pitch_midi + semitones)
