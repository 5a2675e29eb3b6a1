"""Making tiny data sets, and reading back what an import made of them."""

import json

import numpy as np

from fairtone.corpus.importers import import_corpus
from fairtone.corpus.manifest import read_manifest
from fairtone.io.audio import Audio, encode_audio
from fairtone.io.notes.files import read_notes

SOUND = encode_audio(Audio(0.3 * np.sin(np.arange(32_000, dtype=np.float32) / 8), 16_000))
VOCADITO = {
    "vocadito_metadata.csv": "track_id,singer_id,average_pitch,language\n7,S3,57,Welsh\n",
    "Audio/vocadito_7.wav": SOUND,
    "Annotations/Notes/vocadito_7_notesA1.csv": "0.5,220,0.25\n1,440,0.5\n",
    "Annotations/Notes/vocadito_7_notesA2.csv": "0.5,220,1\n",
    "Annotations/F0/vocadito_7_f0.csv": "0.0,0.0\n0.5,220.5\n1.0,440\n",
}


def lay_out(folder, files):
    for name, content in files.items():
        text = json.dumps(content) if isinstance(content, dict | list) else content
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def imported(tmp_path, layout, files, attributes=None):
    """Return the corpus, and all its warnings as one text."""
    source = lay_out(tmp_path / "source", files)
    written = import_corpus(layout, source, tmp_path / "out", attributes and source / attributes)
    return read_manifest(written.manifest), " ".join(written.warnings)


def cells(corpus, *columns):
    return corpus.rows[list(columns)].to_numpy().tolist()


def notes(clip):
    return read_notes(clip.notes).to_dataframe().to_numpy().tolist()
