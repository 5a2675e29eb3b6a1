"""`fairtone.repair`: raise the worst group of a frozen model, with an adapter around it."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from fairtone.auditing.audit import Auditor, CorpusLike, Selection
from fairtone.auditing.caveats import NO_SPEAKERS, warn_of_caveats
from fairtone.auditing.explain import CLIPS_PER_GROUP, sampled, with_explanation
from fairtone.auditing.fitting import Search, repairable_causes
from fairtone.auditing.journal import keeping_estimates
from fairtone.auditing.loop import Scorer
from fairtone.auditing.origin import HELD_OUT, RepairRecord
from fairtone.auditing.repair_outcome import IS_CHANGED
from fairtone.auditing.result import Result
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError
from fairtone.io.progress import reporter
from fairtone.models.adapter import Adapter
from fairtone.models.loading import ModelLike, load_model
from fairtone.models.repaired import RepairedModel
from fairtone.pitch_tracking import forget_analyses

TOLERANCE = 0.01
_HELD_OUT_SHARE = 1 / 3


def repair(
    model: ModelLike,
    corpus: CorpusLike,
    by: str | Sequence[str] = "gender",
    task: str | None = None,
    *,
    speaker: str | None = None,
    tolerance: float = TOLERANCE,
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
    """Raise a model's worst group without retraining it.

    An adapter measures each recording, moves it towards the range that the model serves best, and
    maps the output back. It needs no group label in use. It is fitted on the train and valid
    speakers, and the test split is then scored once. If the corpus has no test split, a third of
    each group's speakers is held out. Progress goes to standard error.

    Parameters
    ----------
    model, corpus, by, task
        As in `audit`.
    tolerance
        The most that any group may lose on the fitting speakers. 0.01 is one point.
    clips_per_group
        How many of each group's clips the adapter is fitted on, or None for all of them.
    seed
        The seed of that sample, and of the speakers that are held out.
    speaker, metadata, extract, min_speakers, only, missing, skip_unreadable, resume
        As in `audit`.
    raw_text, normaliser, class_case
        As in `audit`.

    Returns
    -------
    Result
        The original model's audit on the test speakers. ``to_dict()["repair"]`` has each group
        before and after, ``model`` is the repaired model, and ``save(folder)`` stores it. If
        nothing helps, the result says so, and ``model`` is the model unchanged.

    Raises
    ------
    InputError
        As `explain` does, and if no speakers are named, or there are none to fit on.

    Examples
    --------
    >>> result = repair("compact-mel", "mir1k", by="gender")  # doctest: +SKIP
    >>> notes = result.model(load_audio("take.wav"))  # doctest: +SKIP
    """
    auditor = Auditor.given(locals())
    with keeping_estimates():
        result = run_repair(auditor, model, tolerance, clips_per_group, seed)
    warn_of_caveats(result)
    return result


def run_repair(
    auditor: Auditor,
    model: ModelLike,
    tolerance: float = TOLERANCE,
    clips_per_group: int | None = CLIPS_PER_GROUP,
    seed: int = 0,
) -> Result:
    if not (isinstance(tolerance, int | float) and 0 <= tolerance < 1):
        raise InputError(
            f"The tolerance must be from 0 to 1, not {tolerance!r}. Write 0.01 for one point."
        )
    loaded = load_model(model, auditor.corpus)
    if isinstance(loaded, RepairedModel):
        raise InputError(f"{loaded.name} is already repaired. Repair the original model.")
    fitting, test = divide(auditor, seed)
    explained, scorer = auditor.audit(loaded, sampled(fitting, clips_per_group, seed), reruns=True)
    fitted = fit_adapter(explained, scorer, tolerance)
    result, scorer = auditor.audit(loaded, test)
    assert result.origin
    name = str(model) if isinstance(model, str | os.PathLike) else None
    return with_repair(replace(result, origin=replace(result.origin, model=name)), scorer, fitted)


def divide(auditor: Auditor, seed: int = 0) -> tuple[Selection, Selection]:
    """Return clips to fit on and clips to test on, which share no speaker."""
    whole = auditor.split("all")
    corpus, options = whole.corpus, whole.options.with_fixed_bins(whole.corpus.rows)
    grouping = options.grouping(corpus.rows)
    if not grouping.can_be_tested:
        raise InputError(f"{corpus.manifest}: {NO_SPEAKERS}")
    if has_test_split := "test" in auditor.corpus.splits:
        is_test = (corpus.rows["split"] == "test").to_numpy()
    else:
        people = pd.DataFrame({"group": grouping.groups.codes, "speaker": grouping.units})
        people = people.drop_duplicates("speaker").sample(frac=1, random_state=seed)
        held_out = people.groupby("group")["speaker"].apply(
            lambda speakers: speakers[: math.ceil(_HELD_OUT_SHARE * len(speakers))]
        )
        is_test = np.isin(grouping.units, held_out)
    is_fitted_on = ~np.isin(grouping.units, grouping.units[is_test])
    if not is_fitted_on.any() or not is_test.any():
        raise InputError(
            f"{corpus.manifest}: a repair is fitted on some speakers and tested on others, and "
            f"here {'all' if is_test.any() else 'none'} are in the test split. Fit it on another "
            "corpus and audit the repaired model on this one, or split this one."
        )
    return (
        Selection(corpus.subset(is_fitted_on), "fitting", options),
        Selection(corpus.subset(is_test), "test" if has_test_split else HELD_OUT, options),
    )


def fit_adapter(result: Result, scorer: Scorer, tolerance: float = TOLERANCE) -> Result:
    """Return the fitting speakers' audit with its explanation and the record of its repair."""
    result = with_explanation(result, scorer, clips_per_group=None, with_curves=False)
    explanation, origin = result.explanation, result.origin
    assert explanation and origin
    causes = repairable_causes(explanation)
    adapter = Search(result, scorer, tolerance).best_adapter()
    splits = " and ".join(scorer.labelled.corpus.splits)
    record = RepairRecord(
        by=list(result.options.by),
        fitted_on=f"{origin.corpus_name} ({splits})" if splits else origin.corpus_name,
        fitting_clips=len(explanation.measurements),
        is_held_out=False,
        tolerance=tolerance,
        had_gap=explanation.is_gap_established or bool(causes),
        causes=[cause.name for cause in causes],
        adapter=asdict(adapter) if adapter else None,
    )
    return result.with_repairs(record)


def with_repair(result: Result, scorer: Scorer, fitted: Result) -> Result:
    """Score the adapter of `fit_adapter` on an audit of other speakers."""
    assert result.origin and fitted.origin
    record = replace(fitted.origin.repairs[-1], is_held_out=result.origin.split == HELD_OUT)
    adapter = Adapter.from_dict(record.adapter) if record.adapter else Adapter()
    model = RepairedModel(scorer.model, adapter, scorer.labelled.task.name)
    if adapter:
        labelled = scorer.labelled
        is_changed, added_ms_per_s = _cost(adapter, labelled.only(labelled.references).corpus)
        rows = replace(scorer, model=model).score("Scoring the repair").rows(record.system)
        result = result.with_rows(rows.assign(**{IS_CHANGED: is_changed}))
        record = replace(record, added_ms_per_s=added_ms_per_s)
    return replace(result.with_repairs(record), repaired_model=model, fitting=fitted)


def _cost(adapter: Adapter, corpus: Corpus) -> tuple[list[int], float]:
    """Return which clips the adapter changes, and its milliseconds for each second of audio."""
    forget_analyses()
    is_changed, spent_s, heard_s = [], 0.0, 0.0
    for clip in reporter().track(corpus.clips, "Timing the adapter"):
        audio = clip.load_audio()
        started_s = time.thread_time()
        is_changed.append(int(bool(adapter(audio).changes)))
        spent_s += time.thread_time() - started_s
        heard_s += audio.duration_s
    return is_changed, round(1000 * spent_s / heard_s, 1)
