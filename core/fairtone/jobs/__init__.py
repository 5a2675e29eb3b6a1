"""Jobs. A job is a function that is called in the background, here or on Slurm, for each run."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
