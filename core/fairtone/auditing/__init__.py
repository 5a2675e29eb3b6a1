"""The one path from a model, a corpus or a table to a `Result`, and the store of results."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
