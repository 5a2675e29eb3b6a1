"""Jobs: a recipe or a sweep, trained in processes of its own, here or on a cluster."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
