"""Data sets of music and of scenes, in which each recording has a class.

Recordings are not cut into excerpts. ``tradition`` is Western or non-Western. A Saraga piece with
several ragas has no class.
"""

import csv
import re
from pathlib import Path, PureWindowsPath

from pydantic import BaseModel

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import find_files, read_json, walk
from fairtone.corpus.manifest import SPLIT_SPELLINGS
from fairtone.errors import InputError
from fairtone.io.files import reading

_FMA_COLUMNS = [("set", "subset"), ("set", "split"), ("track", "genre_top"), ("artist", "id")]
_TAU_NAME = re.compile(r"([a-z_]+)-([a-z]+)-(\d+)-\d+-(\w+)")
# fold1_test.csv is fold1_evaluate.csv without its labels.
_TAU_LISTS = {"fold1_train.csv": "train", "fold1_test.csv": "test", "fold1_evaluate.csv": "test"}
# The regions of the cross-cultural paper, which does not place Milan.
REGIONS = dict.fromkeys(["helsinki", "stockholm", "amsterdam", "london", "prague"], "Europe-1")
REGIONS |= dict.fromkeys(["barcelona", "lisbon", "paris", "lyon", "vienna"], "Europe-2")


def read_folders(source: Path, draft: Draft) -> None:
    """Any recordings, sorted into a folder a class."""
    labels = set()
    for audio in draft.recordings_in(source):
        inner = audio.relative_to(source)
        if inner.parent.parts:
            labels.add(label := inner.parts[0])
            draft.add(inner.with_suffix("").as_posix(), audio, label=label, collection=source.name)
    if len(labels) == 1 or labels >= {"train", "test"}:
        draft.warnings.append(
            f"The classes are {', '.join(sorted(labels))}. If they are meant to be others, give "
            "the folder that holds the classes' folders."
        )


def read_gtzan(source: Path, draft: Draft) -> None:
    """GTZAN: ten genres, with the genre in each file's name."""
    # Copies often hold each recording as both .au and .wav.
    for id, audio in {path.stem: path for path in walk(source)}.items():
        if named := re.fullmatch(r"([a-z]+)\.\d{5}", id):
            draft.add(id, audio, label=named[1], collection="GTZAN", tradition="Western")
    draft.warnings.append(
        "GTZAN names no artists, so splits cannot keep them apart and scores will be too high. "
        "Give them as speakers in an attributes file if you have a list."
    )


def read_fma_small(source: Path, draft: Draft) -> None:
    """FMA-small: eight genres, listed among all the tracks of the Free Music Archive."""
    tracks = _read_tracks(draft.find_one(source, "tracks.csv"))
    recordings = {path.stem: path for path in walk(source)}
    for number, subset, split, genre, artist in tracks:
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


def _read_tracks(path: Path) -> list[list[str]]:
    """Read each track's number and `_FMA_COLUMNS`. The header has two rows."""
    with reading(str(path)), path.open(encoding="utf-8", errors="replace", newline="") as file:
        delimiter = max(",;\t", key=file.readline().count)
        file.seek(0)
        records = csv.reader(file, delimiter=delimiter)
        rows = ([cell.strip() for cell in row] for row in records if any(row))
        header = list(zip(next(rows, []), next(rows, []), strict=False))
        if missing := [column for column in _FMA_COLUMNS[:3] if column not in header]:
            raise InputError(
                f"{path} has no column headed '{missing[0][0]}' and '{missing[0][1]}' in its "
                "first two rows. Take it from fma_metadata."
            )
        tracks = ((row[0], dict(zip(header, row, strict=False))) for row in rows)
        return [[id, *(cells.get(key, "") for key in _FMA_COLUMNS)] for id, cells in tracks]


class _Named(BaseModel):
    name: str


class _Credit(BaseModel):
    artist: _Named
    lead: bool = False


class _Piece(BaseModel):
    raags: list[_Named] | None = None
    raaga: list[_Named] | None = None
    artists: list[_Credit] = []
    album_artists: list[_Named] = []


def read_saraga(source: Path, draft: Draft) -> None:
    """Saraga (CompMusic): Hindustani and Carnatic concerts, with a JSON file a piece."""
    pieces = {path.with_suffix(""): path for path in walk(source, [".json"])}
    for audio in walk(source):
        if not pieces or ".multitrack-" in audio.name:
            continue
        stem = audio.with_name(audio.stem.removesuffix(".mp3"))
        id = stem.relative_to(source).as_posix()
        piece = read_json(pieces[stem], _Piece) if stem in pieces else _Piece()
        ragas = {raga.name for raga in piece.raags or piece.raaga or []}
        if len(ragas) != 1:
            draft.flag(stem.name, "No raga or several are named, so these have no class")
        leads = [credit.artist for credit in piece.artists if credit.lead] or piece.album_artists
        collections = {"Hindustani": piece.raags, "Carnatic": piece.raaga}
        draft.add(
            id,
            audio,
            speaker=leads[0].name if leads else "",
            label=ragas.pop() if len(ragas) == 1 else "",
            collection=next((name for name, tags in collections.items() if tags is not None), ""),
            tradition="non-Western",
        )


def read_compmusic_raga(source: Path, draft: Draft) -> None:
    """CompMusic's raga recognition set: a folder a raga, and in it a folder an artist."""
    for listing in find_files(source, "_info_/ragaId_to_ragaName_mapping.json"):
        names, tradition = read_json(listing, dict[str, str]), listing.parents[1]
        if not (tradition / "audio").is_dir():
            draft.warnings.append(f"{tradition} has no audio folder, and is left out.")
            continue
        for audio in walk(tradition / "audio"):
            inner = audio.relative_to(tradition / "audio")
            raga_id, artist = (*inner.parent.parts, "", "")[:2]
            if raga_id not in names:
                draft.flag(audio.stem, f"Their raga is not in {listing.name}, so its id is used")
            draft.add(
                inner.with_suffix("").as_posix(),
                audio,
                speaker=artist.replace("_", " "),
                label=names.get(raga_id, raga_id),
                collection=tradition.name,
                tradition="non-Western",
            )


def read_tau2020(source: Path, draft: Draft) -> None:
    """TAU Urban Acoustic Scenes 2020 Mobile: a file's name has its scene, place and device.

    The regions are the cross-cultural paper's. The labelled set lacks its Amsterdam, and has
    Milan, whose region is left unknown. Clips outside fold 1's lists are left out.
    """
    splits: dict[str, str] = {}
    for name, split in _TAU_LISTS.items():
        for path in find_files(source, name):
            files = draft.table(path, "filename").cells["filename"]
            splits |= {PureWindowsPath(file).stem: split for file in files}
    recordings = {path.stem: path for path in walk(source)}
    draft.missing.extend([f"{id}.wav" for id in splits if id not in recordings])
    for id, audio in recordings.items():
        if (named := _TAU_NAME.fullmatch(id)) and (id in splits or not splits):
            scene, city, location, device = named.groups()
            if city not in REGIONS:
                draft.flag(id, f"{city.title()} is in neither region, so theirs is unknown")
            draft.add(
                id,
                audio,
                split=splits.get(id, ""),
                # Segments of one place are as alike as one speaker's clips.
                speaker=f"{city}-{location}",
                label=scene,
                city=city.title(),
                region=REGIONS.get(city, ""),
                device=device,
            )
