"""Finding a model's folder by name."""

from pathlib import Path

from fairtone.errors import InputError, suggest
from fairtone.store.folders import bundled, home

DEFAULT_MODEL = "fairtone-notes"
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"


def model_folders() -> dict[str, Path]:
    """Return the bundled models, then the user's own, by name."""
    folders: dict[str, Path] = {}
    for root in (bundled("pretrained"), home() / "models"):
        for config in sorted(root.glob(f"[!.]*/{CONFIG_FILE}")):
            folders.setdefault(config.parent.name, config.parent)
    return folders


def find_model(model: str | Path) -> Path:
    """Resolve a model's name, or the path of its folder."""
    folders = model_folders()
    if isinstance(model, str) and model in folders:
        return folders[model]
    if (Path(model) / CONFIG_FILE).is_file():
        return Path(model).resolve()
    raise InputError(
        f"'{model}' is neither a model's name nor a folder with a {CONFIG_FILE}. "
        + suggest(str(model), folders)
    )


def model_stamp(model: str | Path) -> tuple[Path, int]:
    """Return a cache key that changes when the model's files do."""
    folder = find_model(model)
    return folder, max(path.lstat().st_mtime_ns for path in folder.iterdir())
