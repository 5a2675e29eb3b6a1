"""The name under which a corpus appears in results."""

from pathlib import Path

from fairtone.corpus.library import list_corpora


def corpus_name(manifest: Path) -> str:
    """Return its folder's name, or for a copy in the library the name that it has there."""
    path = manifest.absolute()
    copies = (entry for entry in list_corpora() if entry.is_copy)
    names = (entry.name for entry in copies if entry.manifest.resolve() == path.resolve())
    return next(names, path.parent.name)
