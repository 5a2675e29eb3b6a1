"""The warning that a recording leaves a transcriber's range of pitch."""

from fairtone.io.audio import Audio
from fairtone.models.transcription.configs import BaseNetworkConfig
from fairtone.models.transcription.out_of_range import out_of_range
from fairtone.pitch import note_name
from fairtone.wording import counted


def range_warning(audio: Audio, config: BaseNetworkConfig) -> str | None:
    """Say where a recording leaves the model's range, or return None if it never does."""
    if not (found := out_of_range(audio, config)):
        return None
    first, *rest = found
    others = f", and in {counted(len(rest), 'more place')}" if rest else ""
    return (
        f"The pitch leaves the model's range of {note_name(config.low_midi)} to "
        f"{note_name(config.high_midi)} from {first.start_s:.1f} to {first.end_s:.1f} s (near "
        f"{note_name(first.pitch_midi)}){others}. If that is the voice, its notes there may be "
        "missing or in another octave."
    )
