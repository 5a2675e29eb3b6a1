"""The tasks by name."""

import pandas as pd

from fairtone.errors import InputError, suggest
from fairtone.tasks.base import Task
from fairtone.tasks.classes import ClassesTask
from fairtone.tasks.notes import NotesTask
from fairtone.tasks.pitch import PitchTask
from fairtone.tasks.text import TextTask

TASKS: dict[str, Task] = {t.name: t for t in (NotesTask(), PitchTask(), TextTask(), ClassesTask())}


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"There is no task '{name}'. {suggest(str(name), TASKS)}")
    return TASKS[name]


def labelled_tasks(rows: pd.DataFrame) -> list[Task]:
    """Return the tasks for which some row of a manifest has a reference."""
    return [task for task in TASKS.values() if any(rows.get(task.label_columns[0], ()))]
