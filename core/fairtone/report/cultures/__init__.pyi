from .fairness_cost import (
    DescribedGap as DescribedGap,
    cost_finding as cost_finding,
    cost_table as cost_table,
    probe_gaps as probe_gaps,
    trained_gaps as trained_gaps,
)
from .figures import cost_figure as cost_figure
from .findings import OWN_CONFOUNDS as OWN_CONFOUNDS, menu_title as menu_title
from .overview import OVERVIEW_KEY as OVERVIEW_KEY, frontend_overview as frontend_overview
