"""FMA-small: eight genres, listed among all the tracks of the Free Music Archive."""

from pathlib import Path

import pandas as pd

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import walk
from fairtone.corpus.manifest import SPLIT_SPELLINGS
from fairtone.errors import InputError

FILES = "fma_small/<3 digits>/<6 digits>.mp3 and fma_metadata's tracks.csv, under one folder"
_COLUMNS = [("set", "subset"), ("set", "split"), ("track", "genre_top"), ("artist", "id")]


def read(source: Path, draft: Draft) -> None:
    tracks = _read_tracks(draft.find_one(source, "tracks.csv"))
    recordings = {path.stem: path for path in walk(source)}
    for number, subset, split, genre, artist in tracks.itertuples():
        if subset != "small":
            continue
        if (id := number.zfill(6)) not in recordings:
            draft.missing.append(f"{id}.mp3")
            continue
        draft.add(
            id,
            recordings[id],
            split=SPLIT_SPELLINGS.get(split, split),
            speaker=f"artist-{artist}" if artist else "",
            label=genre,
            collection="FMA-small",
            tradition="Western",
        )


def _read_tracks(path: Path) -> pd.DataFrame:
    """Read `_COLUMNS` by track. The header has two rows, and the file is too big to read whole."""
    options = {"header": None, "dtype": str, "na_filter": False, "encoding_errors": "replace"}
    try:
        head = pd.read_csv(path, nrows=2, **options)
        places = {tuple(head[place].str.strip().str.lower()): place for place in head}
        wanted = {places[column]: column for column in _COLUMNS if column in places}
        cells = pd.read_csv(path, usecols=[0, *wanted], index_col=0, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as CSV ({str(error).strip()}). Take it from fma_metadata."
        ) from error
    if missing := [column for column in _COLUMNS[:3] if column not in places]:
        raise InputError(
            f"{path} has no column headed '{missing[0][0]}' and '{missing[0][1]}' in its first "
            "two rows. Take it from fma_metadata."
        )
    table = pd.DataFrame({n: cells.get(places.get(key), "") for n, key in enumerate(_COLUMNS)})
    return table.map(str.strip).rename(index=lambda number: str(number).strip())
