from .systems import LEVELS_DOWN as LEVELS_DOWN
