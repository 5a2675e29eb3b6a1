"""`fairtone.repair`: raise the worst group of a model, with an adapter around or inside it."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fairtone.auditing.audit import Auditor, CorpusLike, Selection, open_corpus
from fairtone.auditing.caveats import NO_SPEAKERS, warn_of_caveats
from fairtone.auditing.explain import CLIPS_PER_GROUP
from fairtone.auditing.journal import keeping_estimates
from fairtone.auditing.loop import Scorer
from fairtone.auditing.origin import HELD_OUT, RepairRecord
from fairtone.auditing.parallel import map_clips
from fairtone.auditing.repair_outcome import INPUT, IS_CHANGED, LORA, OTHER_SPEECH_TABLE
from fairtone.auditing.result import Result
from fairtone.corpus.manifest import Clip, Corpus
from fairtone.errors import InputError, suggest
from fairtone.io.progress import reporter
from fairtone.models.adapter import Adapter
from fairtone.models.base import Model
from fairtone.models.loading import ModelLike, load_model
from fairtone.models.repaired import RepairedModel
from fairtone.pitch_tracking import forget_analyses
from fairtone.repairing.input import InputMethod
from fairtone.repairing.lora import LoraMethod
from fairtone.repairing.method import TOLERANCE, Method, audit_other_speech, hold_out, scores_at
from fairtone.wording import counted, joined_by_commas

AUTO = "auto"
METHODS = (AUTO, INPUT, LORA)
_HELD_OUT_SHARE = 1 / 3


def repair(
    model: ModelLike,
    corpus: CorpusLike,
    by: str | Sequence[str] = "gender",
    task: str | None = None,
    *,
    method: str = AUTO,
    protect: CorpusLike | None = None,
    tolerance: float = TOLERANCE,
    clips_per_group: int | None = CLIPS_PER_GROUP,
    seed: int = 0,
    **options: Any,
) -> Result:
    """Raise a model's worst group with an adapter, which needs no group label in use.

    It is fitted on the train and valid speakers, and the test split is then scored once. If the
    corpus has no test split, a third of each group's speakers is held out. Progress goes to
    standard error, and a repair that was stopped goes on when it is called again.

    Parameters
    ----------
    model, corpus, by, task
        As in `audit`.
    method
        ``input`` moves each recording towards the range that the model serves best, and maps the
        output back. ``lora`` trains a low-rank adapter in a Whisper or CTC checkpoint, with group
        DRO. ``auto`` takes ``lora`` for such a model, unless a property of the audio is the cause.
    protect
        Another corpus, whose score may fall by no more than the tolerance.
    tolerance
        The most that any group may lose on the fitting speakers. 0.01 is one point.
    clips_per_group
        How many of each group's clips an input adapter is fitted on, or None for all of them.
        A low-rank adapter trains on every train clip, and half this many choose its strength.
    seed
        The seed of that sample, of training, and of the speakers that are held out.
    **options
        The arguments of `audit` that say how clips are read, grouped and scored, such as
        ``speaker``, ``metadata``, ``only``, ``raw_text`` and ``resume``.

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
    settings = {"tolerance": tolerance, "clips_per_group": clips_per_group}
    with keeping_estimates():
        result = run_repair(auditor, model, method, protect, seed, **settings)
    warn_of_caveats(result)
    return result


def run_repair(
    auditor: Auditor,
    model: ModelLike,
    method_name: str = AUTO,
    protect: CorpusLike | None = None,
    seed: int = 0,
    **settings: Any,
) -> Result:
    """Fit a method, with these ``settings``, on some speakers, and test it on the others."""
    if method_name not in METHODS:
        raise InputError(
            f"There is no repair method {method_name!r}. {suggest(str(method_name), METHODS)}"
        )
    auditor, fitting, test = divide(auditor, seed)
    protected = None if protect is None else _open_protected(protect, auditor)
    settings |= {"auditor": auditor, "seed": seed, "protected": protected}
    input_method, lora = InputMethod(**settings), LoraMethod(**settings)
    original = load_model(model, auditor.corpus).with_language(auditor.options.language)
    if isinstance(original, RepairedModel):
        raise InputError(f"{original.name} is already repaired. Repair the original model.")
    if method_name == LORA and not original.takes_lora:
        raise InputError(
            f"A low-rank adapter cannot be trained in {original.name}: that needs a Whisper or "
            f"CTC checkpoint that has none yet. Use the method '{INPUT}'."
        )

    methods: list[Method] = [input_method]
    if original.takes_lora and method_name != INPUT:
        lora.announce(original, fitting, len(test.corpus.clips))
        methods = [lora]
        if method_name == AUTO and lora.is_audio_the_cause(original, fitting):
            reporter().tell("A property of the audio is the cause, so the input is adapted first.")
            methods = [input_method, lora]
    for method in methods:
        if (repaired := method.fit(original, fitting)) is not original:
            break

    result, scorer = auditor.audit(original, test)
    assert result.origin
    name = str(model) if isinstance(model, str | os.PathLike) else None
    result = replace(result, origin=replace(result.origin, model=name))
    result = with_repair(result, scorer, method, repaired)
    if method.record.adapter and (tested := method.protected_test_split):
        result = with_other_speech(result, auditor, original, tested)
    return result


def _open_protected(protect: CorpusLike, auditor: Auditor) -> Corpus:
    def recordings(corpus: Corpus) -> set[object]:
        return {
            id(c.held["audio"]) if "audio" in c.held else c.audio.resolve() for c in corpus.clips
        }

    protected = open_corpus(protect, allow_missing_files=auditor.skip_unreadable)
    if shared := len(recordings(protected) & recordings(auditor.corpus)):
        raise InputError(
            f"{protected.manifest} shares {counted(shared, 'recording')} with the corpus that the "
            "repair is fitted and tested on. Its groups are protected already, so name another."
        )
    return protected


def divide(auditor: Auditor, seed: int = 0) -> tuple[Auditor, Corpus, Selection]:
    """Return clips to fit on and clips to test on, which share no speaker.

    The auditor that comes first gives both the same groups.
    """
    whole = auditor.split("all")
    corpus, options = whole.corpus, whole.options.with_fixed_bins(whole.corpus.rows)
    grouping = options.grouping(corpus.rows)
    if not grouping.can_be_tested:
        raise InputError(f"{corpus.manifest}: {NO_SPEAKERS}")
    split = "test" if "test" in corpus.splits else HELD_OUT
    is_test, is_fitted_on = hold_out(corpus, grouping, split, _HELD_OUT_SHARE, seed)
    if not is_fitted_on.any() or not is_test.any():
        raise InputError(
            f"{corpus.manifest}: a repair is fitted on some speakers and tested on others, and "
            f"here {'all' if is_test.any() else 'none'} are in the test split. Fit it on another "
            "corpus and audit the repaired model on this one, or split this one."
        )
    people = pd.Series(grouping.units)[is_fitted_on & (grouping.groups.codes >= 0)]
    sizes = people.groupby(grouping.groups.codes[people.index]).nunique()
    if (sizes >= 2).sum() < 2:
        raise InputError(
            f"{corpus.manifest}: a repair needs two groups, each with two speakers or more "
            f"besides those that it is tested on, and {', '.join(grouping.by)} does not give "
            "them. Group by another column, or add speakers."
        )
    test = Selection(corpus.subset(is_test), split, options)
    return replace(auditor, options=options), corpus.subset(is_fitted_on), test


def with_repair(result: Result, scorer: Scorer, method: Method, repaired: Model) -> Result:
    """Score what a method has fitted on an audit of other speakers."""
    assert result.origin
    record = replace(method.record, is_held_out=result.origin.split == HELD_OUT)
    if record.adapter:
        rows = replace(scorer, model=repaired).score("Scoring the repair").rows(record.system)
        if isinstance(repaired, RepairedModel):
            clips = scorer.labelled.only(rows["audio"]).corpus
            rows[IS_CHANGED], added_ms_per_s = _cost(repaired.adapter, clips)
            record = replace(record, added_ms_per_s=added_ms_per_s)
        result = result.with_rows(rows)
    result = with_tables(result, record, method.tables)
    return replace(result, repaired_model=repaired, fitting=method.audit)


def with_other_speech(result: Result, auditor: Auditor, original: Model, corpus: Corpus) -> Result:
    """Measure what a repair costs speech that had no say in it."""
    assert result.repair and result.repaired_model
    audit, scorer = audit_other_speech(auditor, original, corpus, "all")
    assert audit.origin
    rows = scores_at(audit, scorer, {result.repair.strength: result.repaired_model})
    record = replace(result.repair.record, other_corpus=audit.origin.corpus_name)
    return with_tables(result, record, {OTHER_SPEECH_TABLE: rows})


def with_tables(
    result: Result, record: RepairRecord, tables: Mapping[str, pd.DataFrame]
) -> Result:
    """Add a repair's record and its details to an audit."""
    by = joined_by_commas(record.by)
    result = result.with_details({name: table.assign(by=by) for name, table in tables.items()})
    return result.with_repairs(replace(record, tables=sorted({*record.tables, *tables})))


def _cost(adapter: Adapter, corpus: Corpus) -> tuple[list[int], float]:
    """Return which clips the adapter changes, and its milliseconds for each second of audio."""
    forget_analyses()

    def timed(clip: Clip) -> tuple[int, float, float]:
        audio, started_s = clip.load_audio(), time.thread_time()
        is_changed = int(bool(adapter(audio).changes))
        return is_changed, time.thread_time() - started_s, audio.duration_s

    timings = map_clips(timed, corpus.clips, "Timing the adapter")
    is_changed, spent_s, audio_s = zip(*timings, strict=True)
    return list(is_changed), round(1000 * sum(spent_s) / sum(audio_s), 1)
