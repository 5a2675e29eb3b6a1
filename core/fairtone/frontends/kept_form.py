"""Keeping a learnable bank's filters between calls on a CPU, for as long as they do not learn."""

from collections.abc import Callable
from itertools import chain

import torch
from torch import nn

from fairtone.frontends.blocks import Blocks, Transform

Form = tuple[Blocks, Transform]


class KeptForm:
    def __init__(self) -> None:
        self._kept: tuple[object, Form] | None = None

    def __call__(
        self, bank: nn.Module, build: Callable[[torch.dtype], Form], dtype: torch.dtype
    ) -> Form:
        # Values are compared, since an edit through ``.data`` leaves a tensor's version as it is.
        state = dtype, [values.tolist() for values in chain(bank.parameters(), bank.buffers())]
        if (kept := self._kept) is None or kept[0] != state:
            kept = self._kept = state, build(dtype)
        return kept[1]

    def __reduce__(self) -> tuple[type, tuple]:
        """Let copies and pickles start empty, because a form holds closures."""
        return KeptForm, ()
