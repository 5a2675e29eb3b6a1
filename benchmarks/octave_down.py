"""Lower all of MARG by an octave with its formants kept, and score each front-end's model."""

import argparse
from pathlib import Path

import pandas as pd

from fairtone.corpus.manifest import read_manifest
from fairtone.frontends import LABELS
from fairtone.interventions.transposition import Transposition
from fairtone.models.transcription.transcriber import load_transcriber
from fairtone.tasks.melody import Melody
from fairtone.tasks.note_metrics import note_scores
from markdown_tables import print_markdown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of the corpora")
    rows = []
    for clip in read_manifest(parser.parse_args().corpora / "marg").clips:
        for heading, shift in ("As sung", Transposition(0)), ("Octave down", Transposition(-12)):
            audio = shift(clip.load_audio())
            reference = shift.move_reference(Melody(clip.load_notes())).notes
            scores = {
                label: note_scores(reference, load_transcriber(f"compact-{name}")(audio))["COnP"]
                for name, label in LABELS.items()
            }
            rows.append({"COnP": heading} | scores)
    table = 100 * pd.DataFrame(rows).groupby("COnP").mean()
    print_markdown(table.round(1).reset_index())


if __name__ == "__main__":
    main()
