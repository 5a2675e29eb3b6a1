"""GTZAN: ten genres, with the genre in each file's name."""

import re
from pathlib import Path

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import walk

FILES = "genres/<genre>/<genre>.000NN.wav or .au"


def read(source: Path, draft: Draft) -> None:
    # Copies often hold each recording as both .au and .wav.
    for id, audio in {path.stem: path for path in walk(source)}.items():
        if named := re.fullmatch(r"([a-z]+)\.\d{5}", id):
            draft.add(id, audio, label=named[1], collection="GTZAN", tradition="Western")
    draft.warnings.append(
        "GTZAN names no artists, so splits cannot keep them apart and scores will be too high. "
        "Give them as speakers in an attributes file if you have a list."
    )
