"""The two papers' experiments, read from stored runs or run on untrained front-ends."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
