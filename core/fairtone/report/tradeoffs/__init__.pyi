from .detail_figures import (
    group_changes_figure as group_changes_figure,
    probe_figure as probe_figure,
)
from .document import tradeoff_blocks as tradeoff_blocks
from .figures import (
    figure_key as figure_key,
    panels_figure as panels_figure,
    tradeoff_figure as tradeoff_figure,
)
from .findings import (
    NO_CHOICE as NO_CHOICE,
    change_finding as change_finding,
    evaluation_title as evaluation_title,
    groups_finding as groups_finding,
    narrowing_finding as narrowing_finding,
    probe_finding as probe_finding,
)
from .limits import caveats as caveats
from .obstacles import readiness as readiness
from .overview import overview_figure as overview_figure, overview_key as overview_key
from .tables import (
    groups_table as groups_table,
    points_key as points_key,
    points_table as points_table,
    selection_table as selection_table,
    tradeoff_json as tradeoff_json,
)
from .view import FAR_POINTS as FAR_POINTS, View as View
