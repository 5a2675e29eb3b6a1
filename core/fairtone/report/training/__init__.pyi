from .briefing import brief as brief, describe_device as describe_device
from .scores import (
    curves_figures as curves_figures,
    curves_finding as curves_finding,
    final_scores as final_scores,
)
from .status import activity as activity
