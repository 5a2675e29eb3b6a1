from .base import Intervention as Intervention, Unchanged as Unchanged
from .catalogue import parse_condition as parse_condition
