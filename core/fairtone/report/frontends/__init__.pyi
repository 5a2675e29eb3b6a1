from .filter_figures import (
    allocation_figure as allocation_figure,
    resolution_figure as resolution_figure,
    shapes_figure as shapes_figure,
)
from .layout import in_pairs as in_pairs
from .singer_figures import SINGERS_KEY as SINGERS_KEY, singers_figure as singers_figure
from .spectrogram_figures import spectrogram_figure as spectrogram_figure
from .voice_figures import coverage_figure as coverage_figure, shift_figure as shift_figure
