"""Manifests in JSON lines, as NeMo writes them.

A clip lasts for its ``duration``, with or without an ``offset``, and 0 means to the end. The
transcript is ``text``, else the file ``text_filepath``, else ``normalized_text``.
"""

import math
import re
from pathlib import Path

import numpy as np

from fairtone.corpus.importers.draft import Draft, Excerpt, usual_columns
from fairtone.corpus.importers.sources import locate, read_text, split_named_in, walk

_PATH, _OLD_PATH = "audio_filepath", "audio_filename"


def read(source: Path, draft: Draft) -> None:
    suffixes = ".json", ".jsonl"
    for path in [source] if source.is_file() else filter(_is_manifest, walk(source, suffixes)):
        table = draft.table(path, _PATH, aliases={_OLD_PATH: _PATH})
        times_s = np.zeros((2, len(table.cells)))
        for place, key in enumerate(("offset", "duration")):
            if key in table.cells:
                times_s[place] = np.nan_to_num(table.numbers(key, allow_empty=True))
                if (is_bad := times_s[place] < 0).any():
                    raise table.error(is_bad, key, "is negative. Give seconds")
        rows = table.cells.drop(columns=["offset", "duration"], errors="ignore").to_dict("records")
        for row, (start_s, length_s) in zip(rows, times_s.T.tolist(), strict=True):
            typed = row.pop(_PATH) or row.pop(_OLD_PATH, "")
            if (audio := locate(typed, path.parent)) is None:
                draft.missing.append(typed)
                continue
            if (text_file := row.pop("text_filepath", "")) and not row.get("text"):
                if text_path := locate(text_file, path.parent):
                    row["text"] = read_text(text_path)
                else:
                    draft.flag(text_file, "Their transcript was not found, so they have none")
            if text := row.get("text") or row.get("normalized_text"):
                row["text"] = text
            excerpt = Excerpt(start_s, start_s + (length_s or math.inf))
            cells = usual_columns({"split": split_named_in(path.stem)} | row, path.parent)
            draft.add(audio.stem, audio, excerpt, len(rows), **cells)


def _is_manifest(path: Path) -> bool:
    return bool(re.search(f'"({_PATH}|{_OLD_PATH})"', read_text(path)))
