from .adapter import Adapter as Adapter
from .base import Model as Model
from .folders import (
    DEFAULT_MODEL as DEFAULT_MODEL,
    is_repaired as is_repaired,
    model_folders as model_folders,
    model_stamp as model_stamp,
)
from .loading import ModelLike as ModelLike, load_model as load_model
from .stored_outputs import (
    are_notes as are_notes,
    outputs_in_folder as outputs_in_folder,
    uploaded_outputs as uploaded_outputs,
)
from .transcription.doubts import (
    content_warning as content_warning,
    range_warning as range_warning,
)
from .transcription.transcriber import (
    Transcription as Transcription,
    load_transcriber as load_transcriber,
)
