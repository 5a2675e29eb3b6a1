"""The settings that a run inherits from the model named by ``init``."""

from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from fairtone.errors import InputError
from fairtone.io.records import read_record
from fairtone.models.folders import CONFIG_FILE, find_model
from fairtone.models.transcription.configs import MODEL_FORMAT_VERSION, NetworkConfig
from fairtone.models.transcription.decoding import Thresholds

# These settings may differ from the model's, since they only affect how it is trained.
_FREE_KEYS = ("dropout", "freeze_cnn")


@dataclass(frozen=True)
class InitConfig:
    network: NetworkConfig
    thresholds: Thresholds


_INIT_CONFIG = TypeAdapter(InitConfig)


def read_init_config(model: str) -> InitConfig:
    """Read a model's config without its weights, and without torch."""
    path = find_model(model) / CONFIG_FILE
    try:
        return _INIT_CONFIG.validate_python(read_record(path, MODEL_FORMAT_VERSION))
    except ValidationError as error:
        raise InputError(f"{path} is damaged. Copy the model's folder again.") from error


def inherited_network(model: str, start: NetworkConfig, asked: dict[str, object]) -> dict:
    """Return the model's network settings, updated with ``asked`` if its weights allow that."""
    own = start.model_dump(mode="json")
    for key, value in asked.items():
        is_added = key == "tracker_channels" and not own.get(key)
        if key not in _FREE_KEYS and not is_added and key in own and own[key] != value:
            raise InputError(
                f"'network.{key}' is {value!r}, but the model '{model}' that the run starts from "
                f"has {own[key]!r}. Remove that setting, as --set 'network={{}}' does, or start "
                "from another model."
            )
    return own | asked
