"""TAU Urban Acoustic Scenes 2020 Mobile: scene, city, place and device are in each file's name."""

import re
from pathlib import Path, PureWindowsPath

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import find_files, walk
from fairtone.io.tables import read_table

FILES = "audio/<scene>-<city>-<location>-<segment>-<device>.wav, and evaluation_setup/ for splits"
_NAME = re.compile(r"([a-z_]+)-([a-z]+)-(\d+)-\d+-(\w+)")
# fold1_test.csv is fold1_evaluate.csv without its labels.
_LISTS = {"fold1_train.csv": "train", "fold1_test.csv": "test", "fold1_evaluate.csv": "test"}
# The regions of the cross-cultural paper, which does not place Milan.
REGIONS = dict.fromkeys(["helsinki", "stockholm", "amsterdam", "london", "prague"], "Europe-1")
REGIONS |= dict.fromkeys(["barcelona", "lisbon", "paris", "lyon", "vienna"], "Europe-2")


def read(source: Path, draft: Draft) -> None:
    splits: dict[str, str] = {}
    for name, split in _LISTS.items():
        for path in find_files(source, name):
            table = read_table(path, ["filename"])
            draft.warnings += table.remarks
            splits |= {PureWindowsPath(cell).stem: split for cell in table.cells["filename"]}
    recordings = {path.stem: path for path in walk(source)}
    draft.missing += [f"{id}.wav" for id in splits if id not in recordings]
    for id, audio in recordings.items():
        if not (named := _NAME.fullmatch(id)):
            draft.flag(id, "Not named as TAU's recordings are, and left out")
        elif splits and id not in splits:
            draft.flag(id, "In neither of the official splits, and left out")
        else:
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
