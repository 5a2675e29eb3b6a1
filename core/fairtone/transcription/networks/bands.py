"""A front-end's output on the transcriber's frames."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fairtone.frontends.base import Frontend
from fairtone.frontends.compression import Log

# 60 dB under a recording at unit level.
_ENERGY_FLOOR = 1e-6


def band_frames(
    frontend: Frontend, rows: Sequence[Tensor], hops: Sequence[int], frames: int, per_frame: int
) -> Tensor:
    """Return (batch, frames * per_frame, bands), near the range -2 to 2.

    A front-end's own hop is fixed, so any other is met by interpolating between its frames.
    """
    audio = pad_sequence(list(rows), batch_first=True)
    if isinstance(frontend.compression, Log):
        bands = (frontend.energies(audio) + _ENERGY_FLOOR).log() / 4 + 1.75
    else:
        bands = frontend(audio)
    own_hop = frontend.grid.hop_samples
    steps = torch.tensor([[hop / per_frame / own_hop] for hop in hops], device=audio.device)
    lasts = torch.tensor([[len(row) // own_hop] for row in rows], device=audio.device)
    places = (steps * torch.arange(frames * per_frame, device=audio.device)).minimum(lasts)
    below = places.long()
    firsts = torch.arange(len(rows), device=audio.device)[:, None] * bands.shape[-1]
    flat = bands.mT.flatten(0, 1)
    before, after = (
        flat.index_select(0, (firsts + at).flatten()).unflatten(0, at.shape)
        for at in (below, (below + 1).minimum(lasts))
    )
    return before.lerp(after, (places - below)[..., None])
