"""`fairtone.explain`: find out by experiment why a model fails a group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fairtone.auditing.audit import (
    CorpusLike,
    default_split,
    open_corpus,
    run_audit,
    select_clips,
)
from fairtone.auditing.experiments import CLIPS_PER_GROUP, with_explanation
from fairtone.auditing.options import Options, texts
from fairtone.auditing.result import Result
from fairtone.auditing.sampling import in_sample
from fairtone.corpus.bins import with_fixed_edges
from fairtone.corpus.groups import column_names, without_values
from fairtone.corpus.manifest import Corpus
from fairtone.corpus.more_columns import MoreColumns
from fairtone.errors import InputError
from fairtone.io.progress import SILENT, Reporter
from fairtone.models.loading import ModelLike

# The audit hears each clip once and the experiments many times, so it can afford more clips.
_AUDITED_FOR_EACH_SAMPLED = 10


def explain(
    model: ModelLike,
    corpus: CorpusLike,
    by: str | Sequence[str] = "gender",
    split: str | None = None,
    task: str | None = None,
    *,
    clips_per_group: int | None = CLIPS_PER_GROUP,
    seed: int = 0,
    metadata: Any = None,
    extract: Any = None,
    raw_text: bool = False,
    normaliser: Any = None,
    class_case: str | None = None,
    min_speakers: int = 1,
    only: str | Sequence[str] | None = None,
    missing: str | Sequence[str] | None = None,
    skip_unreadable: bool = False,
    resume: bool = False,
) -> Result:
    """Audit a model, and test which properties of the audio cause its gap.

    Pitch, formants, both together, tempo, level, noise and bandwidth are tried in turn. The worse
    group's audio is moved to the better group's typical value, and scored again. Noise and
    bandwidth cannot be mended, so there the cleaner group is moved. Progress goes to standard
    error.

    Parameters
    ----------
    model, corpus, by, split, task
        As in `audit`.
    clips_per_group
        How many of each group's clips the experiments use, spread over its speakers. The audit
        uses ten times as many. With None, both use all clips.
    seed
        The seed of that sample.
    metadata, extract, raw_text, min_speakers, only, missing, skip_unreadable, resume
        As in `audit`.

    Returns
    -------
    Result
        The audit. Its ``to_dict()`` adds ``causes``, each with the share of the gap that it
        closes, and its ``plot()`` draws those.

    Raises
    ------
    InputError
        As `audit` does, and if there are not two groups with two speakers each.

    Examples
    --------
    >>> result = explain("compact-mel", "marg", by="gender")  # doctest: +SKIP
    >>> result.to_dict()["causes"][0]["name"]  # doctest: +SKIP
    """
    options = Options(
        by=tuple(column_names(by, "by")),
        min_speakers=min_speakers,
        only=texts(only),
        missing=texts(missing),
    )
    return run_explain(
        model,
        open_corpus(
            corpus, MoreColumns.given(metadata, extract), allow_missing_files=skip_unreadable
        ),
        options,
        split,
        task,
        clips_per_group=clips_per_group,
        seed=seed,
        scoring={"raw_text": raw_text, "normaliser": normaliser, "class_case": class_case},
        skip_unreadable=skip_unreadable,
        resume=resume,
        reporter=Reporter(),
    )


def run_explain(
    model: ModelLike,
    whole: Corpus,
    options: Options,
    split: str | None = None,
    task_name: str | None = None,
    *,
    clips_per_group: int | None = CLIPS_PER_GROUP,
    seed: int = 0,
    scoring: Mapping[str, Any] | None = None,
    skip_unreadable: bool = False,
    resume: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    split = split.lower() if split else default_split(whole)
    most_audited = clips_per_group and _AUDITED_FOR_EACH_SAMPLED * clips_per_group
    corpus, options = sampled(whole.split(split), options, most_audited, seed)
    return run_audit(
        [model],
        corpus,
        options,
        split,
        task_name,
        experiment=partial(with_explanation, clips_per_group=clips_per_group, seed=seed),
        scoring=scoring,
        skip_unreadable=skip_unreadable,
        resume=resume,
        reporter=reporter,
    )


def sampled(
    corpus: Corpus, options: Options, clips_per_group: int | None, seed: int
) -> tuple[Corpus, Options]:
    """Keep a sample of each group, with options that give those clips the same groups."""
    corpus, options = select_clips(corpus, options)
    grouping = options.grouping(corpus.rows)
    if len(grouping.groups.names) < 2:
        raise InputError(
            f"{corpus.manifest}: a gap needs two groups, and {', '.join(grouping.by)} gives one "
            f"group here: {', '.join(grouping.groups.names)}. Group by another column."
        )
    is_kept = in_sample(grouping, np.ones(len(corpus.clips), bool), clips_per_group, seed)
    if is_kept.all():
        return corpus, options
    remark = (
        f"A sample of {is_kept.sum():,} of the {len(is_kept):,} clips was scored, spread over the "
        "speakers. For more, raise --clips-per-group."
    )
    edges = with_fixed_edges(without_values(corpus.rows, options.by, options.missing), options.by)
    corpus = replace(corpus.subset(is_kept), remarks=(*corpus.remarks, remark))
    return corpus, replace(options, by=tuple(edges))
