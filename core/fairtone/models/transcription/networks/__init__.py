"""The transcribers' networks. Each loads on first use, since it may bring its own library."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from fairtone.models.transcription.configs import NetworkConfig

if TYPE_CHECKING:
    from fairtone.models.transcription.networks.base import TranscriptionNetwork


def build_network(
    config: NetworkConfig, architecture: dict[str, Any] | None = None
) -> "TranscriptionNetwork":
    """Build a network to train. With a saved ``architecture``, no checkpoint is fetched."""
    kind = resolve_name(f"{__name__}.{config.network_class}")
    return kind(config) if architecture is None else kind(config, architecture)
