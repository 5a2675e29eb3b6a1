from .catalogue import (
    COLLECTION as COLLECTION,
    LANGUAGE as LANGUAGE,
    TONALITY as TONALITY,
    Benchmark as Benchmark,
    benchmarks as benchmarks,
)
from .results import BenchmarkScores as BenchmarkScores, score_benchmark as score_benchmark
