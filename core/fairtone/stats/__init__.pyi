from .grouping import EACH_CLIP as EACH_CLIP
from .names import sounds_like_errors as sounds_like_errors
from .systems import LEVELS_DOWN as LEVELS_DOWN
