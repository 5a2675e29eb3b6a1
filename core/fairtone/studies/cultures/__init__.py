"""The mel-bias paper's tables and claims, set beside what Fairtone measured."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
