from .methods import METHODS as METHODS, UNMITIGATED as UNMITIGATED
from .plan import (
    PlannedRun as PlannedRun,
    bundled_recipes as bundled_recipes,
    read_document as read_document,
    read_plan as read_plan,
)
from .recipes import Recipe as Recipe
from .recipes.notes import read_init_config as read_init_config
