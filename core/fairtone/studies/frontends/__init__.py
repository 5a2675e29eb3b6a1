"""Front-ends compared on recordings: records, findings and tables for page and command."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
