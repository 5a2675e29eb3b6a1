from .briefing import brief as brief, describe_device as describe_device
from .curves import curves_figures as curves_figures, curves_finding as curves_finding
from .status import activity as activity
