"""Why a transcription may not be trusted. Python, the shell and the pages say the same."""

from fairtone.io.audio import Audio
from fairtone.models.transcription.configs import BaseNetworkConfig
from fairtone.models.transcription.content import Content
from fairtone.models.transcription.out_of_range import out_of_range
from fairtone.pitch import note_name
from fairtone.wording import counted

_CONTENT_WARNINGS = {
    Content.SPEECH: "This sounds like speech. The model is made for singing, so its notes follow "
    "the syllables and mean little.",
    Content.SEVERAL_SINGERS: "This sounds like several singers at once. The model follows one "
    "pitch at a time, so its notes may jump between them.",
    Content.NO_SINGER: "No singer was heard, so these notes probably come from an instrument or "
    "another sound.",
}


def content_warning(content: Content | None, *, has_notes: bool) -> str:
    """Say why the notes cannot be trusted, or return '' if they can or there are none."""
    return _CONTENT_WARNINGS.get(content, "") if content and has_notes else ""


def range_warning(audio: Audio, config: BaseNetworkConfig) -> str:
    """Say where a recording leaves the model's range, or return '' if it never does."""
    if not (stretches := out_of_range(audio, config)):
        return ""
    first, *rest = stretches
    others = f", and in {counted(len(rest), 'more place')}" if rest else ""
    return (
        f"The pitch leaves the model's range of {note_name(config.low_midi)} to "
        f"{note_name(config.high_midi)} from {first.start_s:.1f} to {first.end_s:.1f} s (near "
        f"{note_name(first.pitch_midi)}){others}. If that is the voice, its notes there may be "
        "missing or in another octave."
    )
