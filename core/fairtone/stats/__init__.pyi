from .grouping import EACH_CLIP as EACH_CLIP
from .systems import LEVELS_DOWN as LEVELS_DOWN
