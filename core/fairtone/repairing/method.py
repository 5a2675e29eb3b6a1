"""What every repair method is given, and the one call that it answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairtone.auditing.audit import Auditor, Selection
from fairtone.auditing.breakdowns import with_groups
from fairtone.auditing.explain import CLIPS_PER_GROUP, sampled
from fairtone.auditing.loop import Scorer
from fairtone.auditing.options import Options
from fairtone.auditing.origin import RepairRecord
from fairtone.auditing.repair_outcome import (
    PROTECTED_TABLE,
    change_between,
    rows_by_strength,
    strengths_table,
)
from fairtone.auditing.result import Result
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError
from fairtone.models.base import Model
from fairtone.stats.grouping import Grouping
from fairtone.stats.table import CONDITION, SYSTEM

TOLERANCE = 0.01
LEAST_GAIN = 0.01
"""A change must raise the worst group by this much to be worth its cost."""


@dataclass(eq=False)
class Method(ABC):
    """``auditor`` groups and scores clips. `fit` fills in the fields from ``audit`` on."""

    auditor: Auditor
    tolerance: float = TOLERANCE
    clips_per_group: int | None = CLIPS_PER_GROUP
    seed: int = 0
    protected: Corpus | None = None
    """Other speech, which may lose no more than the tolerance."""
    audit: Result = field(init=False)
    """Of the original model, on the clips that the repair was chosen on."""
    record: RepairRecord = field(init=False)
    tables: dict[str, pd.DataFrame] = field(init=False, default_factory=dict)
    """The scores that it was chosen by."""
    _other_corpus: str | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < math.inf):
            raise InputError(f"The tolerance must be 0 or more, not {self.tolerance!r}.")
        if self.auditor.has_fractions and self.tolerance >= 1:
            raise InputError(
                f"The tolerance must be from 0 to 1, not {self.tolerance!r}. "
                "Write 0.01 for one point."
            )
        size = self.clips_per_group
        if size is not None and (not isinstance(size, int | np.integer) or size < 2):
            raise InputError(f"A sample needs 2 clips a group or more, not {size!r}.")

    @abstractmethod
    def fit(self, model: Model, corpus: Corpus) -> Model:
        """Return the repaired model, or ``model`` if nothing helps. No speaker here is tested."""

    def _audit_sample(
        self, model: Model, corpus: Corpus, clips_per_group: int | None
    ) -> tuple[Result, Scorer]:
        clips = Selection(corpus, "fitting", self.auditor.options)
        return self.auditor.audit(model, sampled(clips, clips_per_group, self.seed), reruns=True)

    @property
    def protected_test_split(self) -> Corpus | None:
        """It has no say in the repair, unless the protected corpus is nothing else."""
        if not self.protected or len(set(self.protected.cells("split") == "test")) < 2:
            return None
        return self.protected.split("test")

    def _protected_sample(self) -> Corpus:
        assert self.protected
        rows = self.protected.rows
        if self.protected_test_split:
            rows = rows[rows["split"] != "test"]
        rows = rows.sample(frac=1, random_state=self.seed)[: self.clips_per_group]
        return self.protected.subset(self.protected.rows.index.isin(rows.index))

    def _audit_protected(self, model: Model) -> tuple[Result, Scorer] | None:
        if not self.protected:
            return None
        audit, scorer = audit_other_speech(self.auditor, model, self._protected_sample(), "other")
        assert audit.origin
        self._other_corpus = audit.origin.corpus_name
        return audit, scorer

    def _harmless(
        self, protected: tuple[Result, Scorer] | None, candidates: Mapping[float, Model]
    ) -> list[float]:
        """Return the strengths that cost the protected speech no more than the tolerance."""
        if not protected:
            return list(candidates)
        self.tables[PROTECTED_TABLE] = scores_at(*protected, candidates)
        table = strengths_table(self.tables[PROTECTED_TABLE], self.audit)
        rows, sign = rows_by_strength(table), 1 if table.metric.lower_is_better else -1
        losses = {at: sign * change_between(table, rows[0], rows[at]).value for at in candidates}
        return [at for at, loss in losses.items() if loss <= self.tolerance + 1e-9]

    def _record(self, corpus: Corpus, **findings: Any) -> RepairRecord:
        assert self.audit.origin
        name, splits = self.audit.origin.corpus_name, " and ".join(corpus.splits)
        return RepairRecord(
            by=list(self.auditor.options.by),
            fitted_on=f"{name} ({splits})" if splits else name,
            is_held_out=False,
            tolerance=self.tolerance,
            other_corpus=self._other_corpus,
            **findings,
        )


def audit_other_speech(
    auditor: Auditor, model: Model, corpus: Corpus, split: str
) -> tuple[Result, Scorer]:
    """Audit another corpus as one group. It need not have the columns of the auditor's own."""
    options = Options(language=auditor.options.language)
    auditor = replace(auditor, corpus=corpus, options=options, corpus_name=None)
    return auditor.audit(model, Selection(corpus, split, options))


def scores_at(audit: Result, scorer: Scorer, models: Mapping[float, Model]) -> pd.DataFrame:
    """Score an audit's clips at each strength. Its own model, at 0, is not run again."""
    task, rows = scorer.labelled.task, scorer.labelled.only(audit.estimates).corpus.rows
    references = [scorer.labelled.references[name] for name in audit.estimates]
    original = task.score(references, list(audit.estimates.values()), rows)
    tables = [original.assign(audio=list(audit.estimates), strength=0.0)]
    for strength, model in models.items():
        scored = replace(scorer, model=model).score(f"Scoring at strength {strength:g}")
        tables.append(scored.rows().drop(columns=[SYSTEM, CONDITION]).assign(strength=strength))
    return pd.concat([with_groups(audit, table) for table in tables]).drop(columns="audio")


def hold_out(
    corpus: Corpus, grouping: Grouping, split: str | None, share: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the clips of a split, and those of all other speakers.

    If the corpus has no such split, a ``share`` of each group's speakers stands in for it.
    """
    if split in corpus.splits:
        is_held_out = (corpus.rows["split"] == split).to_numpy()
    else:
        people = pd.DataFrame({"group": grouping.groups.codes, "speaker": grouping.units})
        people = people.drop_duplicates("speaker").sample(frac=1, random_state=seed)
        held_out = people.groupby("group")["speaker"].apply(
            lambda speakers: speakers[: math.ceil(share * len(speakers))]
        )
        is_held_out = np.isin(grouping.units, held_out)
    return is_held_out, ~np.isin(grouping.units, grouping.units[is_held_out])
