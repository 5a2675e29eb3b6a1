"""Saraga (CompMusic): Hindustani and Carnatic concerts, with a JSON file a piece."""

from pathlib import Path

from pydantic import BaseModel

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import read_json, walk

FILES = "<album>/<title>/<title>.mp3.mp3, each with a <title>.json"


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


def read(source: Path, draft: Draft) -> None:
    pieces = {path.with_suffix(""): path for path in walk(source, [".json"])}
    if not pieces:
        return
    for audio in walk(source):
        if ".multitrack-" in audio.name:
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
