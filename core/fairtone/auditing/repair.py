"""`fairtone.repair`: raise the worst group of a frozen model, with an adapter around it."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairtone.auditing.audit import (
    CorpusLike,
    Experiment,
    is_new_corpus,
    open_corpus,
    run_audit,
    select_clips,
)
from fairtone.auditing.experiments import CLIPS_PER_GROUP, with_explanation
from fairtone.auditing.explain import sampled
from fairtone.auditing.fitting import Search, repairable_causes
from fairtone.auditing.journal import Journal
from fairtone.auditing.loop import score_clips
from fairtone.auditing.options import Options, texts
from fairtone.auditing.origin import HELD_OUT, RepairRecord
from fairtone.auditing.references import LabelledCorpus
from fairtone.auditing.repair_outcome import IS_CHANGED
from fairtone.auditing.result import Result
from fairtone.corpus.bins import with_fixed_edges
from fairtone.corpus.groups import column_names, without_values
from fairtone.corpus.manifest import Corpus
from fairtone.corpus.more_columns import MoreColumns
from fairtone.errors import InputError
from fairtone.interventions.analysis.memory import forget_analyses
from fairtone.io.progress import SILENT, Reporter
from fairtone.models.adapter.adapter import Adapter
from fairtone.models.adapter.repaired import RepairedModel
from fairtone.models.base import Model
from fairtone.models.loading import ModelLike, load_model

TOLERANCE = 0.01
_HELD_OUT_SHARE = 1 / 3


def repair(
    model: ModelLike,
    corpus: CorpusLike,
    by: str | Sequence[str] = "gender",
    task: str | None = None,
    *,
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
    metadata, extract, raw_text, min_speakers, only, missing, skip_unreadable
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
        As `explain` does, and if there are no speakers to fit on.

    Examples
    --------
    >>> result = repair("compact-mel", "mir1k", by="gender")  # doctest: +SKIP
    >>> notes = result.model(load_audio("take.wav"))  # doctest: +SKIP
    """
    options = Options(
        by=tuple(column_names(by, "by")),
        min_speakers=min_speakers,
        only=texts(only),
        missing=texts(missing),
    )
    return run_repair(
        model,
        open_corpus(
            corpus, MoreColumns.given(metadata, extract), allow_missing_files=skip_unreadable
        ),
        options,
        task,
        tolerance=tolerance,
        clips_per_group=clips_per_group,
        seed=seed,
        scoring={"raw_text": raw_text, "normaliser": normaliser, "class_case": class_case},
        skip_unreadable=skip_unreadable,
        reporter=Reporter(),
    )


def run_repair(
    model: ModelLike,
    whole: Corpus,
    options: Options,
    task_name: str | None = None,
    *,
    tolerance: float = TOLERANCE,
    clips_per_group: int | None = CLIPS_PER_GROUP,
    seed: int = 0,
    scoring: Mapping[str, Any] | None = None,
    skip_unreadable: bool = False,
    name: str | None = None,
    reporter: Reporter = SILENT,
) -> Result:
    if not (isinstance(tolerance, int | float) and 0 <= tolerance < 1):
        raise InputError(
            f"The tolerance must be from 0 to 1, not {tolerance!r}. Write 0.01 for one point."
        )
    loaded = load_model(model, whole)
    if isinstance(loaded, RepairedModel):
        raise InputError(f"{loaded.name} is already repaired. Repair the original model.")
    fitting, test, options = divide(whole, options, seed)
    fitting, options = sampled(fitting, options, clips_per_group, seed)
    is_held_out = "test" not in whole.splits
    fit = Fit(tolerance, is_held_out)

    def audit(corpus: Corpus, experiment: Experiment) -> Result:
        return run_audit(
            [loaded],
            corpus,
            options,
            "all",
            task_name,
            experiment=experiment,
            scoring=scoring,
            skip_unreadable=skip_unreadable,
            name=name,
            reporter=reporter,
        )

    audit(fitting, fit.search)
    result = audit(test, fit.test)
    assert result.origin
    origin = replace(
        result.origin,
        split=HELD_OUT if is_held_out else "test",
        model=os.fspath(model) if isinstance(model, str | os.PathLike) else None,
        is_new_corpus=is_new_corpus(loaded, whole),
    )
    return replace(result, origin=origin, title=origin.title)


def divide(whole: Corpus, options: Options, seed: int = 0) -> tuple[Corpus, Corpus, Options]:
    """Return clips to fit on and clips to test on, which share no speaker, and their options."""
    corpus, options = select_clips(whole, options)
    known = without_values(corpus.rows, options.by, options.missing)
    options = replace(options, by=tuple(with_fixed_edges(known, options.by)))
    grouping = options.grouping(corpus.rows)
    if "test" in whole.splits:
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
            f"{whole.manifest}: a repair is fitted on some speakers and tested on others, and "
            f"here {'all' if is_test.any() else 'none'} are in the test split. Fit it on another "
            "corpus and audit the repaired model on this one, or split this one."
        )
    return corpus.subset(is_fitted_on), corpus.subset(is_test), options


@dataclass
class Fit:
    """Two experiments: `search` on the fitting speakers' audit, then `test` on the others'."""

    tolerance: float = TOLERANCE
    is_held_out: bool = False

    def search(
        self,
        result: Result,
        model: Model,
        labelled: LabelledCorpus,
        journal: Journal | None,
        reporter: Reporter,
    ) -> Result:
        result = with_explanation(
            result, model, labelled, journal, reporter, clips_per_group=None, with_curves=False
        )
        found, origin = result.explanation, result.origin
        assert found and origin
        causes = repairable_causes(found)
        self.adapter = Search(result, model, labelled, reporter, self.tolerance).best_adapter()
        splits = " and ".join(labelled.corpus.splits)
        self.record = RepairRecord(
            by=list(result.options.by),
            fitted_on=f"{origin.corpus_name} ({splits})" if splits else origin.corpus_name,
            fitting_clips=len(found.measurements),
            is_held_out=self.is_held_out,
            tolerance=self.tolerance,
            had_gap=found.is_gap_established or bool(causes),
            causes=[cause.name for cause in causes],
            adapter=asdict(self.adapter) if self.adapter else None,
        )
        return result

    def test(
        self,
        result: Result,
        model: Model,
        labelled: LabelledCorpus,
        journal: Journal | None,
        reporter: Reporter,
    ) -> Result:
        assert result.origin
        repaired, record = RepairedModel(model, self.adapter, labelled.task.name), self.record
        details = dict(result.details)
        if self.adapter:
            clips = labelled.only(labelled.references).corpus
            is_changed, added_ms_per_s = _cost(self.adapter, clips, reporter)
            scored = score_clips(repaired, labelled, progress=reporter.stage("Scoring the repair"))
            details["repaired"] = scored.scores.assign(audio=list(scored.estimates))
            details["repaired"][IS_CHANGED] = is_changed
            record = replace(record, added_ms_per_s=added_ms_per_s)
        origin = replace(result.origin, repair=record)
        return replace(result, origin=origin, details=details, repaired_model=repaired)


def _cost(adapter: Adapter, corpus: Corpus, reporter: Reporter) -> tuple[list[int], float]:
    """Return which clips the adapter changes, and its milliseconds for each second of audio."""
    forget_analyses()
    is_changed, spent_s, heard_s = [], 0.0, 0.0
    for clip in reporter.track(corpus.clips, "Timing the adapter"):
        audio = clip.load_audio()
        started_s = time.thread_time()
        is_changed.append(int(bool(adapter(audio).changes)))
        spent_s += time.thread_time() - started_s
        heard_s += audio.duration_s
    return is_changed, round(1000 * spent_s / heard_s, 1)
