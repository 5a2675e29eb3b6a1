from .base import (
    CLASSES as CLASSES,
    TEXT as TEXT,
    Label as Label,
    StringTask as StringTask,
)
from .melody import NOTES as NOTES, PITCH as PITCH, Melody as Melody
from .note_metrics import METRIC_MEANINGS as METRIC_MEANINGS, note_scores as note_scores
from .registry import labelled_tasks as labelled_tasks
