"""Each task's recipe and trainer classes. They are imported on first use, with their libraries."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from fairtone.errors import InputError, suggest

if TYPE_CHECKING:
    from fairtone.training.recipe import Recipe
    from fairtone.training.trainer import Trainer

TASKS = {
    "notes": ("notes.recipe:NotesRecipe", "notes.task:NotesTrainer"),
    "text": ("recognition.recipe:TextRecipe", "recognition.text:TextTrainer"),
    "classes": ("recognition.recipe:ClassesRecipe", "recognition.classes:ClassesTrainer"),
}


def recipe_class(task: str) -> "type[Recipe]":
    if task not in TASKS:
        raise InputError(f"There is no task '{task}'. {suggest(task, TASKS)}")
    return resolve_name(f"fairtone.training.{TASKS[task][0]}")


def trainer_class(task: str) -> "type[Trainer[Any]]":
    return resolve_name(f"fairtone.training.{TASKS[task][1]}")
