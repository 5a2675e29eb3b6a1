"""The synthetic singers that ship with Fairtone, for people who have no recordings at hand."""

from fairtone.corpus.manifest import Clip, read_manifest
from fairtone.io.folders import bundled

# The first two are what the app opens with: a low voice beside a high one.
_VOICES = ("baritone", "soprano", "bass", "tenor", "alto", "mezzo", "child")


def demo_clips() -> dict[str, Clip]:
    """Return a clip of each voice type, under a name that says it is synthetic."""
    corpus = read_manifest(bundled("assets") / "demo")
    voices = list(corpus.rows["voice"])
    return {f"Synthetic {voice}": corpus.clips[voices.index(voice)] for voice in _VOICES}
