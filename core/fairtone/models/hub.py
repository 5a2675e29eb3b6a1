"""Checkpoints for transformers, from a folder, the Hugging Face hub or its cache.

Only safetensors weights are read, and no code that comes with a model is run.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError, HFValidationError

from fairtone.errors import InputError
from fairtone.models.folders import CONFIG_FILE, WEIGHTS_FILE

UNMASKED = {"apply_spec_augment": False, "mask_time_prob": 0.0, "mask_feature_prob": 0.0}
"""The settings that turn off the masking of frames in training."""
_CONVERTER = "SFconvertbot"
_ANSWER_PATIENCE_S = 5
# Only training with masks uses it, and many checkpoints leave it out.
_UNUSED_WEIGHT = "masked_spec_embed"


class Checkpoint:
    """A model by its folder or its name on the hub. Making one does not load transformers."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._place = self._weights_place = name
        is_folder = os.path.isdir(name)  # noqa: PTH112 - pathlib's raises on an overlong name
        self.download_hint = (
            "" if is_folder else " If it is partly downloaded, go online and retry."
        )
        self._is_online = not is_folder and self._hub_answers()
        if not is_folder and not self._is_online:
            self._place, self._weights_place = self._cached_folders()

    def settings(self) -> dict[str, Any]:
        import transformers

        try:
            return transformers.PretrainedConfig.get_config_dict(self._place)[0]
        except (OSError, ValueError) as error:
            raise self._unknown() from error

    def part(self, kind: Any) -> Any:
        """Load a tokenizer or a feature extractor. An absent one raises the library's error."""
        with quiet():
            return kind.from_pretrained(self._place, trust_remote_code=False)

    def weights(self, kind: Any, config: Any = None, **options: Any) -> Any:
        """Load a model of ``kind``, of which no weight is left random."""
        import transformers

        revision = self._weights_revision()
        try:
            with quiet():
                model, report = kind.from_pretrained(
                    self._weights_place,
                    config=config or self.part(transformers.AutoConfig),
                    revision=revision,
                    use_safetensors=True,
                    # On a GPU, newer versions would otherwise fetch code from the hub and run it.
                    use_kernels=False,
                    trust_remote_code=False,
                    output_loading_info=True,
                    **options,
                )
        # The library has no error of its own: a damaged file raises whatever its reader meets.
        except Exception as error:
            raise self._unreadable("weights", error) from error
        if missing := sorted(key for key in report["missing_keys"] if _UNUSED_WEIGHT not in key):
            raise InputError(
                f"'{self.name}' lacks weights, such as {missing[0]}. "
                "Use a whole checkpoint, and for transcripts one that was trained to write text."
            )
        return model

    def load_adapter(self, model: Any, language: str) -> None:
        try:
            with quiet():
                model.load_adapter(language, use_safetensors=True)
        except OSError as error:
            raise self._unreadable(f"adapter for '{language}'", error) from error

    def _weights_revision(self) -> str:
        """Find the safetensors ourselves. Transformers would ask a public service to make them."""
        names = WEIGHTS_FILE, f"{WEIGHTS_FILE}.index.json"
        if not self._is_online:
            if any(Path(self._weights_place, name).exists() for name in names):
                return "main"
        else:
            try:
                if any(huggingface_hub.file_exists(self.name, name) for name in names):
                    return "main"
                # A conversion that someone has asked for before is an open pull request.
                for request in huggingface_hub.get_repo_discussions(self.name, author=_CONVERTER):
                    if request.git_reference and request.status == "open":
                        return request.git_reference
            except Exception as error:
                raise self._unreadable("weights", error) from error
        raise InputError(
            f"'{self.name}' has no {WEIGHTS_FILE}. Pickled weights can run code, so they are not "
            "loaded: convert them, and give the folder."
        )

    def _unreadable(self, part: str, error: Exception) -> InputError:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        return InputError(
            f"The {part} of '{self.name}' could not be loaded: {cause}. Check the files, the free "
            "disk space and the connection."
        )

    def _hub_answers(self) -> bool:
        """Ask once. Left to itself, transformers tries each file again and again."""
        try:
            url = huggingface_hub.hf_hub_url(self.name, CONFIG_FILE)
            huggingface_hub.get_hf_file_metadata(url, timeout=_ANSWER_PATIENCE_S)
        except HFValidationError as error:
            raise self._unknown() from error
        except HfHubHTTPError as error:
            # The name is wrong or private, which `settings` finds out.
            return error.response.status_code in (401, 403, 404)
        # A connection fails in many ways, whose classes change with the library's version.
        except Exception:
            return False
        return True

    def _cached_folders(self) -> tuple[str, str]:
        config = huggingface_hub.try_to_load_from_cache(self.name, CONFIG_FILE)
        if isinstance(config, str):
            snapshot = Path(config).parent
            # Where a model was published as a pickle, its safetensors are a revision of their own.
            conversions = snapshot.parents[1].glob("refs/pr/*")
            for folder in snapshot, *(snapshot.parent / ref.read_text() for ref in conversions):
                if any(folder.glob(f"{WEIGHTS_FILE}*")):
                    return str(snapshot), str(folder)
        raise InputError(
            f"'{self.name}' is no folder and has not been downloaded, and the Hugging Face hub "
            "cannot be reached. Connect and try again, or copy the model here and give its folder."
        )

    def _unknown(self) -> InputError:
        return InputError(
            f"'{self.name}' is neither a folder with a {CONFIG_FILE} nor a model that the "
            "Hugging Face hub gave. Check the name, and log in if the model is private."
        )


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back the library's advice, such as its list of every layer left out on purpose."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
