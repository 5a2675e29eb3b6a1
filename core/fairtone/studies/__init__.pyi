from .benchmark import (
    COLLECTION as COLLECTION,
    LANGUAGE as LANGUAGE,
    Benchmark as Benchmark,
    benchmarks as benchmarks,
    score_benchmark as score_benchmark,
)
from .catalogue import Study as Study, repairs_beside as repairs_beside, studies as studies
from .cultures import (
    LEARNED as LEARNED,
    bundled_costs as bundled_costs,
    claim_tables as claim_tables,
    learned_filters as learned_filters,
    paper as paper,
    verdict_key as verdict_key,
)
from .scores import CONFOUNDS as CONFOUNDS, MEL as MEL, Caveat as Caveat
