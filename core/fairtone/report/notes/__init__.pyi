from .content import content_warning as content_warning
from .findings import (
    best_frontend_finding as best_frontend_finding,
    errors_finding as errors_finding,
    note_table as note_table,
    notes_finding as notes_finding,
    offsets_warning as offsets_warning,
    ranking_finding as ranking_finding,
    score_table as score_table,
)
from .piano_rolls import piano_roll as piano_roll, stacked_rolls as stacked_rolls
from .pitch_range import range_warning as range_warning
