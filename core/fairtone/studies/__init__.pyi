from .catalogue import Study as Study, repairs_beside as repairs_beside, studies as studies
from .scores import MEL as MEL, Scores as Scores
