from .documents import read_document as read_document
from .methods import METHODS as METHODS, UNMITIGATED as UNMITIGATED
from .notes.recipe import read_init_config as read_init_config
from .plan import (
    PlannedRun as PlannedRun,
    bundled_recipes as bundled_recipes,
    read_plan as read_plan,
)
from .recipe import Recipe as Recipe
