from .adjusted import adjusted_finding as adjusted_finding, adjusted_parts as adjusted_parts
from .breakdowns import (
    SHIFT_KEY as SHIFT_KEY,
    error_parts as error_parts,
    shift_figure as shift_figure,
    shift_finding as shift_finding,
)
from .causes import causes_headline as causes_headline
from .document import result_parts as result_parts, source_note as source_note
from .findings import finding as finding, headline as headline
from .repairs import (
    repair_headline as repair_headline,
    strengths_figure as strengths_figure,
    strengths_parts as strengths_parts,
)
from .sections import (
    cause_parts as cause_parts,
    caveats_part as caveats_part,
    conditions_parts as conditions_parts,
    findings_parts as findings_parts,
    repair_parts as repair_parts,
    scores_parts as scores_parts,
    systems_parts as systems_parts,
)
from .systems import not_compared_note as not_compared_note
from .tables import OVERVIEW_KEY as OVERVIEW_KEY, overview_table as overview_table
