from .audit import default_split as default_split
from .breakdowns import ranked_clips as ranked_clips, with_groups as with_groups
from .comparisons import (
    DIGEST_COLUMNS as DIGEST_COLUMNS,
    comparable_audits as comparable_audits,
    with_baselines as with_baselines,
)
from .explain import check_explainable as check_explainable
from .explanation import Explanation as Explanation
from .guesses import Guesses as Guesses, guess_roles as guess_roles
from .options import Options as Options
from .origin import HELD_OUT as HELD_OUT, Origin as Origin
from .reopening import (
    CORPUS_GONE as CORPUS_GONE,
    audited_clip as audited_clip,
    audited_corpus as audited_corpus,
    audited_model as audited_model,
    heard_as as heard_as,
)
from .repair_outcome import RepairOutcome as RepairOutcome
from .result import Result as Result
from .runs import result_of_run as result_of_run
from .score_columns import ScoreColumns as ScoreColumns
from .store import (
    MOST_LISTED as MOST_LISTED,
    bundled_cases as bundled_cases,
    bundled_results as bundled_results,
    keep_result as keep_result,
    read_result as read_result,
    repairs_with_strengths as repairs_with_strengths,
    saved_folders as saved_folders,
    saved_results as saved_results,
)
from .table import gaps_of_tables as gaps_of_tables, with_more_columns as with_more_columns
from .transposition import recording_curve as recording_curve
