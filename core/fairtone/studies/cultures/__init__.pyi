from .allocation import (
    HIGH_HZ as HIGH_HZ,
    LEARNED as LEARNED,
    LOW_HZ as LOW_HZ,
    learned_filters as learned_filters,
)
from .fairness_cost import cost_points as cost_points
from .published import claim_tables as claim_tables, paper as paper, verdict_key as verdict_key
