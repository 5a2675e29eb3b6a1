"""Gender and other attributes that a data set lacks, from a file of the user's."""

import re
from pathlib import Path

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import read_json
from fairtone.corpus.manifest import FILE_COLUMNS
from fairtone.errors import InputError
from fairtone.io.tables import column_key, read_table, tidy
from fairtone.wording import some_of

_RENAMED = {"singer": "speaker"}


def add_attributes(draft: Draft, path: Path) -> None:
    """Give each clip the cells listed under its id, or else under its speaker."""
    listed = _read_json(path) if path.suffix.lower() == ".json" else _read_table(path, draft)
    if taken := {key for cells in listed.values() for key in cells} & set(FILE_COLUMNS):
        raise InputError(f"{path}: '{min(taken)}' names a manifest's files. Call it otherwise.")
    unlisted = []
    for clip in draft.clips.values():
        cells = listed.get(_key(clip.id), listed.get(_key(str(clip.cells.get("speaker", "")))))
        if cells is None:
            unlisted.append(clip.id)
            draft.flag(clip.id, f"Not in {path.name}, so their attributes are unknown")
        else:
            clip.cells.update(
                {_RENAMED.get(key, key): cell for key, cell in cells.items() if cell}
            )
    if len(unlisted) == len(draft.clips):
        raise InputError(
            f"{path} lists none of these clips or their speakers. Their ids are "
            f"{some_of(unlisted)}; its ids are {some_of(list(listed)) or 'missing'}."
        )


def _key(id: str) -> str:
    """Make 002 and 2.0 one id, as a spreadsheet does."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", tidy(id))


def _read_json(path: Path) -> dict[str, dict[str, str]]:
    """Read ``{id: gender}`` or ``{id: {column: value}}``."""
    listed = {}
    for id, entry in read_json(path, dict[str, str | dict[str, str | int | None] | None]).items():
        cells = entry.items() if isinstance(entry, dict) else [("gender", entry)]
        listed[_key(id)] = {column_key(k): str(cell) for k, cell in cells if cell is not None}
    return listed


def _read_table(path: Path, draft: Draft) -> dict[str, dict[str, str]]:
    table = read_table(path, ["id"])
    ids = table.cells["id"].map(_key)
    if (is_empty := (ids == "").to_numpy()).any():
        raise table.error(is_empty, "id", "is empty. Name a clip or a speaker, or remove the row")
    if (is_repeat := ids.duplicated().to_numpy()).any():
        raise table.error(is_repeat, "id", "is listed twice. Remove one of its rows")
    draft.warnings += table.remarks
    return dict(table.cells.drop(columns="id").set_axis(ids).to_dict("index"))
