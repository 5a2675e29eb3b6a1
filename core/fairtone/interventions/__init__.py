"""Changes to audio that keep the speaker, and move the reference along where they must."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
