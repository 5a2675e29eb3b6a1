"""Train a recipe in the foreground. This rebuilds the bundled model, and is not public."""

import argparse
import sys
from pathlib import Path

import torch

from fairtone.corpus.manifest import read_manifest
from fairtone.errors import InputError
from fairtone.store.files import write_file
from fairtone.store.training_record import write_training_record
from fairtone.training.loop import train
from fairtone.training.recipe import read_recipe


def main() -> None:
    parser = argparse.ArgumentParser("python -m fairtone.training", description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("--corpora", type=Path, required=True, help="folder of the corpora")
    parser.add_argument("--out", type=Path, required=True, help="folder for the model")
    arguments = parser.parse_args()
    recipe, recipe_text = read_recipe(arguments.recipe), arguments.recipe.read_bytes()
    manifests = (arguments.corpora / material.manifest for material in recipe.corpora)
    recordings = [clip.audio for m in manifests for clip in read_manifest(m).split("train").clips]
    # Gradients of unlikely pitches underflow, and CPUs are very slow at such numbers.
    torch.set_flush_denormal(True)
    for checkpoint in train(recipe, arguments.corpora):
        losses = ", ".join(f"{name} {loss:.3f}" for name, loss in checkpoint.losses.items())
        scores = (100 * checkpoint.validation).to_string(float_format="%.1f", na_rep="n/a")
        print(f"Step {checkpoint.step}: {losses}\n{scores}\n", flush=True)
        checkpoint.transcriber.save(arguments.out)
        write_file(arguments.out / "recipe.toml", recipe_text)
        write_training_record(arguments.out, recordings)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
