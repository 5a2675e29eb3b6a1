from .abx import ALL_TASKS as ALL_TASKS, AbxRun as AbxRun
from .deficit import COROLLARY_BAND as COROLLARY_BAND, measure_deficits as measure_deficits
from .intervals import INTERVALS_CENTS as INTERVALS_CENTS
from .own import (
    ABX as ABX,
    PITCH_SURVEY as PITCH_SURVEY,
    create_probe as create_probe,
    own_probes as own_probes,
    read_own_probe as read_own_probe,
)
from .stored import (
    StoredCorpus as StoredCorpus,
    StoredProbes as StoredProbes,
    bundled_probes as bundled_probes,
    sung_corpora as sung_corpora,
)
from .syllables import run_abx as run_abx
from .voices import survey_pitch as survey_pitch, voiced_seconds as voiced_seconds
