"""What a front-end can tell apart before any training: ABX, musical intervals and deficits."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
