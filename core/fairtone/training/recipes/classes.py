"""The recipe of a classifier."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from fairtone.corpus.manifest import Corpus
from fairtone.tasks.base import Task
from fairtone.tasks.classes import ClassesTask
from fairtone.training.recipes.recognition import RecognitionRecipe


class ClassesRecipe(RecognitionRecipe):
    trainer_class = "fairtone.training.recognition:ClassesTrainer"

    task: Literal["classes"] = "classes"
    excerpt_s: float = Field(3, ge=0.1, le=60)
    """Training draws this much of a clip, and scoring averages over such excerpts."""
    within: str | None = None
    """A column such as ``collection``. A clip then gets one of its collection's classes."""
    class_case: Literal["keep", "ignore"] | None = None
    """Whether classes that differ only in case, as Cm7 and CM7 do, are kept apart."""

    def scoring_task(self) -> Task:
        return ClassesTask(self.class_case)

    def check(self, corpora: Sequence[Corpus]) -> None:
        super().check(corpora)
        for corpus in corpora:
            self.scoring_task().check_references(corpus.rows.get("label", ()))
            if self.within is not None:
                corpus.column(self.within)
