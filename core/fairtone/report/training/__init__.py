"""A training job in words and figures: before it starts, while it runs, and its curves."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
