from .base import (
    CLASSES as CLASSES,
    NOTES as NOTES,
    PITCH as PITCH,
    TEXT as TEXT,
    StringTask as StringTask,
)
from .melody import Label as Label, Melody as Melody
from .note_metrics import note_scores as note_scores
from .registry import labelled_tasks as labelled_tasks
