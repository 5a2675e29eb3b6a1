from .abx import (
    CONTRAST_LABELS as CONTRAST_LABELS,
    AbxReport as AbxReport,
    speaker_condition as speaker_condition,
    task_title as task_title,
)
from .deficits import voices_finding as voices_finding
from .figures import (
    MAX_GROUPS as MAX_GROUPS,
    abx_figure as abx_figure,
    deficit_figure as deficit_figure,
)
