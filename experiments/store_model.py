"""Copy a finished run's model and recipe to pretrained/NAME. Its model card is left as it is."""

import argparse
import shutil

import tomli_w

from fairtone.io.folders import bundled
from fairtone.io.runs import RECIPE_FILE, Run
from fairtone.models.folders import CONFIG_FILE, WEIGHTS_FILE, find_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("run")
    arguments = parser.parse_args()
    run, folder = Run(find_model(arguments.run)), bundled("pretrained") / arguments.name
    folder.mkdir(exist_ok=True)
    recipe = {key: value for key, value in run.recipe.items() if key != "corpora_folder"}
    (folder / RECIPE_FILE).write_text(tomli_w.dumps(recipe), encoding="utf-8")
    # The config comes last, since it is what makes the folder a model.
    for name in (WEIGHTS_FILE, "trained-on.json", CONFIG_FILE):
        shutil.copyfile(run.folder / name, folder / name)


if __name__ == "__main__":
    main()
