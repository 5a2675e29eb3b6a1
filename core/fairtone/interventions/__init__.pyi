from .base import (
    Chain as Chain,
    Intervention as Intervention,
    PropertyChange as PropertyChange,
    Unchanged as Unchanged,
)
from .catalogue import (
    INTERVENTIONS as INTERVENTIONS,
    PROPERTIES as PROPERTIES,
    intervention_from_dict as intervention_from_dict,
    measure as measure,
)
from .measuring import Measurements as Measurements, towards as towards
