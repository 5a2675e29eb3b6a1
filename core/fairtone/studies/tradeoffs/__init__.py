"""Fairness against utility over the runs of a sweep. Nothing here imports torch or Plotly."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
