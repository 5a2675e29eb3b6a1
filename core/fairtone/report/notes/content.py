"""The warning that a recording holds something other than one singer."""

from fairtone.models.transcription.content import Content

_WARNINGS = {
    Content.SPEECH: "This sounds like speech. The model is made for singing, so its notes follow "
    "the syllables and mean little.",
    Content.SEVERAL_SINGERS: "This sounds like several singers at once. The model follows one "
    "pitch at a time, so its notes may jump between them.",
    Content.NO_SINGER: "No singer was heard, so these notes probably come from an instrument or "
    "another sound.",
}


def content_warning(content: Content | None, note_count: int) -> str:
    """Say why the notes cannot be trusted, or return '' if they can or there are none."""
    return _WARNINGS.get(content, "") if content and note_count else ""
