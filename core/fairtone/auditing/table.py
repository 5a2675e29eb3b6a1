"""`fairtone.gaps`: the audit of any system from a table of its results."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from fairtone.auditing.caveats import warn_of_caveats
from fairtone.auditing.options import Options
from fairtone.auditing.result import Result
from fairtone.auditing.score_columns import ScoreColumns
from fairtone.corpus.groups import (
    SYSTEM_COLUMNS,
    column_names,
    default_clip_column,
    default_speaker_column,
    find_column,
    read_answers,
    read_scores,
    read_texts,
)
from fairtone.corpus.more_columns import MoreColumns
from fairtone.errors import InputError, suggest
from fairtone.io.files import check_output, write_file
from fairtone.io.tables import Table, column_key, read_table, tidy
from fairtone.stats.gaps import POWER
from fairtone.stats.grouping import EACH_CLIP
from fairtone.stats.table import SYSTEM
from fairtone.tasks.error_rates import WORDS
from fairtone.tasks.normalisers import word_count
from fairtone.wording import counted

Names: TypeAlias = str | Sequence[str]
FilePath: TypeAlias = str | os.PathLike[str]
TableLike: TypeAlias = pd.DataFrame | FilePath
# Percent is 100 times a fraction, and one system may really score a few times another.
_SCALE_RATIO = 20
CSV_MARK = b"metric,group,score,low,high"
"""How the file that ``csv`` names begins."""


def gaps(
    dataframe: TableLike | Sequence[TableLike],
    by: Names,
    score: Names | None = None,
    speaker: Names | None = None,
    *,
    adjust: Names | None = None,
    metadata: Any = None,
    extract: Any = None,
    lower_is_better: bool | Mapping[str, bool] | None = None,
    unit: str | None = None,
    reference: str | None = None,
    hypothesis: str | None = None,
    raw_text: bool = False,
    normaliser: Any = None,
    label: str | None = None,
    prediction: str | None = None,
    class_case: str | None = None,
    metric: Any = None,
    detection_score: str | None = None,
    threshold: float | None = None,
    system: str | None = None,
    seed: str | None = None,
    min_speakers: int = 1,
    only: Names | None = None,
    reference_group: str | None = None,
    missing: Names | None = None,
    max_gap: float | None = None,
    min_ratio: float | None = None,
    worst_score: float | None = None,
    max_drop: float | None = None,
    speakers_needed: float | None = None,
    power: float = POWER,
    report: FilePath | None = None,
    csv: FilePath | None = None,
) -> Result:
    """Compare a system's results between groups, with the speaker as the unit of evidence.

    Parameters
    ----------
    dataframe
        One row a clip, as a DataFrame or a file. A list of two is an old system and a new one.
    by
        The column to group by, or several for their intersections. ``age:3`` makes three bins of
        about equal size, and ``age:18/40/60`` cuts at those edges. Clips with an empty value are
        counted apart, as unknown.
    score
        The column of scores, or several. An empty score is left out. With one of the pairs of
        columns below, it is not needed, and names those of their metrics that are to be kept.
    speaker
        The column whose values are independent of each other, such as speakers or locations. By
        default it is one with a usual name, such as ``speaker_id`` or ``singer``. With none there
        are no intervals or p-values, unless ``"clip"`` declares every clip another person's.
        Give two if each row belongs to both: a trial's two speakers, or a speaker and a song.
        Texts are a second unit by default, where a group repeats texts of its own.
    adjust
        Columns of numbers or categories to hold equal. Each metric then has ``adjusted``, the gap
        that is left. With a reference, ``words`` is its length.
    metadata
        A further table of speakers or clips, or several, as paths or DataFrames. Each is joined on
        the column that it shares, ignoring folders and extensions.
    extract
        ``COL=PATTERN``, or several, which makes columns from the parts of an id:
        ``"aid={scene}-{city}-{location}-{clip}"``.
    lower_is_better
        Whether the scores measure errors, so that the highest group is the worst. By default
        a name such as ``wer`` or ``test_loss`` says that they do. For several scores, or
        functions as ``metric``, it may be a dictionary with their names.
    unit
        The scores' unit, such as ``s``. By default it is read from the column's name, as in
        ``latency_s``, and scores from 0 to 1 that have none are shown as percentages.
    reference, hypothesis
        Columns of text, which give the metrics ``WER`` and ``CER``.
    raw_text
        Whether to score the texts as they are. By default, spelling that reads alike is no error.
    normaliser
        ``"whisper"``, or a function of a text, to use in place of Fairtone's own rules.
    label, prediction
        Columns of classes, which give the metrics ``accuracy`` and ``macro-F1``.
    class_case
        Whether to ``"keep"`` or ``"ignore"`` the letter case of classes. It is needed only if the
        labels hold classes that differ in nothing else, such as ``Cm7`` and ``CM7``.
    metric
        A function of ``(y_true, y_pred)`` that returns a number, or a dictionary of them, in place
        of a pair of columns' usual metrics. Labels and predictions may then be numbers.
    detection_score
        With a ``label`` of 1 or 0, the column of scores for verification or detection, which are
        higher for 1. It gives ``EER``, ``AUC``, ``minDCF``, ``FPR`` and ``FNR``.
    threshold
        The score from which ``FPR`` and ``FNR`` accept a trial. By default the overall EER's.
    system, seed
        The columns that name each row's system and training run. Systems are compared in pairs,
        on the first metric, and the result's ``metrics`` are then keyed by system.
    min_speakers
        A group with fewer speakers is listed, but stays out of the gap.
    only
        The groups to keep. All other clips are left out.
    reference_group
        A group to compare each of the others with.
    missing
        Values, such as ``"NA"``, that mean that a group or a speaker is not known.
    max_gap, min_ratio, worst_score, max_drop
        Release gates on the first metric: the largest gap, the least ratio, the score that the
        worst group must reach, and the most that a group may lose against the baseline, which is
        the first system. The result's ``has_passed`` says whether the other systems pass.
    speakers_needed, power
        A gap to plan a study for, such as 0.05, for which the output gives the speakers needed.
    report, csv
        Files to write the report and the result's ``by_group`` table to. They replace only what
        Fairtone wrote.

    Returns
    -------
    Result
        The scores by group, and the gap with its 95% interval and p-value.

    Raises
    ------
    InputError
        If a column is missing, a score is not a number, or no clip has a group.

    Examples
    --------
    >>> clips = pd.DataFrame({"gender": ["f", "f", "m", "m"], "f1": [1.0, 0.5, 0.5, 0.5]})
    >>> gaps(clips, by="gender", score="f1").metrics["f1"].gap
    0.25
    """
    arguments = dict(locals())
    arguments["score"] = () if score is None else tuple(column_names(score, "score"))
    columns = ScoreColumns(**{key.name: arguments[key.name] for key in fields(ScoreColumns)})
    options, more = Options.given(arguments), MoreColumns.given(metadata, extract)
    given: list[Any] = list(dataframe) if isinstance(dataframe, list | tuple) else [dataframe]
    for one in given or [dataframe]:
        if not isinstance(one, pd.DataFrame | str | os.PathLike):
            raise InputError(
                f"The table must be a pandas DataFrame or a path, not {type(one).__name__}. "
                "Make one with pandas.DataFrame or pandas.read_csv."
            )
    check_output(None if csv is None else Path(csv), CSV_MARK)
    needed = [] if more else _needed_columns(columns, options)
    tables = [
        t if isinstance(t, pd.DataFrame) else read_table(os.fspath(t), needed) for t in given
    ]
    result = gaps_of_tables(tables, columns, options, more)
    warn_of_caveats(result)
    if csv is not None:
        write_file(Path(csv), result.to_csv())
    if report is not None:
        result.report(report)
    return result


def gaps_of_tables(
    tables: Sequence[pd.DataFrame | Table],
    columns: ScoreColumns,
    options: Options,
    more: MoreColumns,
) -> Result:
    """Audit one table, or several as one system each. A `Table` is one that was read as text."""
    files = [table.name for table in tables if isinstance(table, Table)]
    parts = [_prepared(table, columns, options, more) for table in tables]
    clips, names = parts[0].clips, _system_names(tables) if len(parts) > 1 else [""]
    part_of = dict(zip(map(tidy, names), parts, strict=True))
    if len(parts) > 1:
        if options.system:
            raise InputError("Each of several tables is one system. Leave out --system.")
        for name, part in part_of.items():
            _check_one_system(name, part.clips, options)
        clips = pd.concat(
            _with_usual_names(part.clips, options).assign(**{SYSTEM: name})
            for name, part in part_of.items()
        ).reset_index(drop=True)
    title = f"Gaps in {' and '.join(Path(name).name for name in files)}"
    try:
        if not len(clips):
            raise InputError("The table has no rows. It needs one row for each clip.")
        clips = _with_words(clips, columns, options)
        is_kept, options = _with_runs(options, clips).select(clips)
        clips = clips if is_kept.all() else clips[is_kept]
        result = Result(
            clips,
            columns.read(clips, options.runs),
            options,
            title if files else Result.title,
            columns=columns,
            remarks=tuple(remark for part in parts for remark in part.remarks),
            unanswered_clips={name: part.unanswered_clips for name, part in part_of.items()},
        )
        _check(result, is_file=bool(files))
    except InputError as error:
        raise InputError(f"{', '.join(files)}: {error}" if files else str(error)) from error
    return result


def with_more_columns(table: Table, more: MoreColumns) -> Table:
    """Return a file's cells with the added columns, to choose their roles from."""
    cells = more.added_to(table.cells).table
    return replace(table, cells=cells.rename(columns=column_key).astype(str))


class _Prepared(NamedTuple):
    clips: pd.DataFrame
    remarks: list[str]
    unanswered_clips: int


def _prepared(
    table: pd.DataFrame | Table, columns: ScoreColumns, options: Options, more: MoreColumns
) -> _Prepared:
    """Add the further columns, and give every column the spelling that the user typed."""
    is_file = isinstance(table, Table)
    original = table.cells if isinstance(table, Table) else table
    clips, remarks = original.copy(deep=False), list(table.remarks) if is_file else []
    unanswered = 0
    if more:
        try:
            extended = more.added_to(clips)
        except InputError as error:
            raise InputError(f"{table.name}: {error}" if is_file else str(error)) from error
        # A row that found no reference or no output is left out: an empty one would be an error.
        no_row = np.zeros(len(clips), dtype=bool)
        lacks = [extended.unmatched.get(column_key(name), no_row) for name in columns.columns]
        is_lacking, unanswered = np.any(lacks, axis=0), int(lacks[-1].sum())
        numeric = [*columns.numeric_columns, *(term for term in options.by if ":" in term)]
        clips = extended.with_numbers(numeric, options.missing)[~is_lacking]
        remarks += extended.remarks
        if is_lacking.any():
            count = counted(is_lacking.sum(), "row")
            remarks.append(f"Left out, since they have nothing to score: {count}.")
        unused = extended.unused.get(column_key(columns.columns[0]))
        if unused and len(columns.columns) > len(columns.numeric_columns):
            unanswered += unused
            remarks.append(
                f"There is no output for {counted(unused, 'reference')} in the metadata. If such "
                "clips are not meant to be scored, remove their rows."
            )
    needed = _needed_columns(columns, options)
    typed = {column_key(name): name for name in [*options.by, *options.adjust, *needed]}
    if not isinstance(table, Table):
        added = {key: name for key, name in typed.items() if key not in original}
        return _Prepared(clips.rename(columns=added), remarks, unanswered)

    table = replace(table, cells=clips.rename(columns=column_key).astype(str))
    for name in needed:
        if column_key(name) not in table.cells:
            raise InputError(f"{table.name} has no '{name}' column. {suggest(name, table.cells)}")
    clips = table.cells.rename(columns=typed)
    for name in needed:
        clips[name] = clips[typed[column_key(name)]]
    for name in columns.numeric_columns:
        clips[name] = table.numbers(column_key(name), allow_empty=True)
    return _Prepared(clips, remarks, unanswered)


def _needed_columns(columns: ScoreColumns, options: Options) -> list[str]:
    """Return the columns that a file must have, having checked that their roles do not clash."""
    speaker = None if options.speaker == EACH_CLIP else options.speaker
    units = speaker, options.second_unit, options.system, options.seed
    labels = [*options.by, *filter(None, units)]
    keys = list(map(column_key, labels))
    clashes = [(name, "score") for name in columns.numeric_columns if column_key(name) in keys]
    if options.system and keys.count(column_key(options.system)) > 1:
        clashes.append((options.system, "system"))
    for name, role in clashes:
        raise InputError(
            f"'{name}' is the {role}, so it cannot also name groups, speakers or seeds."
        )
    held = set(map(column_key, options.adjust))
    if both := held.intersection(map(column_key, columns.numeric_columns)):
        raise InputError(f"'{min(both)}' is the score, so it cannot also be held equal.")
    # Only the header can tell a term for bins from a column with a colon in its name.
    later = {name for name in (*options.by, *options.adjust) if ":" in name or name == WORDS}
    return [name for name in (*labels, *options.adjust) if name not in later] + columns.columns


def _with_words(clips: pd.DataFrame, columns: ScoreColumns, options: Options) -> pd.DataFrame:
    """Count each reference's words, if they are asked for and the table has no such column."""
    names = [term.partition(":")[0] for term in (*options.by, *options.adjust)]
    if WORDS not in names or WORDS in clips or columns.reference is None:
        return clips
    texts = read_answers(clips, columns.reference)
    return clips.assign(**{WORDS: list(map(word_count, texts))})


def _system_names(tables: Sequence[pd.DataFrame | Table]) -> list[str]:
    """Call files by their stems or else by their folders, where those differ."""
    paths = [Path(table.name) for table in tables if isinstance(table, Table)]
    for names in [path.stem for path in paths], [path.parent.name for path in paths]:
        if len(set(filter(None, names))) == len(tables):
            return names
    if len(tables) == 2:
        return ["old", "new"]
    return [f"table {number}" for number in range(1, len(tables) + 1)]


def _with_usual_names(clips: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Two files may call their clips and speakers by different usual names."""
    usual = {"clip": default_clip_column(clips)}
    if options.speaker is None:
        usual["speaker"] = default_speaker_column(clips)
    return clips.assign(**{name: clips[column] for name, column in usual.items() if column})


def _with_runs(options: Options, clips: pd.DataFrame) -> Options:
    """Find the systems and seeds that were not named, which must not be pooled as one run."""
    taken = set(map(column_key, [*options.by, *options.adjust, str(options.speaker)]))
    varying = {
        key: name
        for name in clips
        if (key := column_key(str(name))) in {SYSTEM, "seed", *SYSTEM_COLUMNS} - taken
        and clips[name].nunique() > 1
    }
    system = options.system or varying.get(SYSTEM)
    if system:
        seed = options.seed or varying.get("seed")
        return replace(options, system=system, seed=None if seed == system else seed)
    if options.seed is not None:
        raise InputError("Seeds count when systems are compared. Name the system column.")
    for name in filter(None, map(varying.get, SYSTEM_COLUMNS)):
        if _repeats_clips(clips, name, options):
            raise InputError(
                f"The same clips seem to stand under several values of '{name}', whose scores "
                f"would be pooled. Compare them with --system {name}, or keep the rows of one. "
                "If it names no systems, rename it."
            )
    return options


def _repeats_clips(clips: pd.DataFrame, name: str, options: Options) -> bool:
    """With no ids, the sign is that each speaker or group has as many rows under every value."""
    clip = default_clip_column(clips)
    speaker = find_column(clips, options.speaker or "") or default_speaker_column(clips)
    unit = clip or speaker or find_column(clips, *options.by)
    ids = read_texts(clips, unit) if unit else ""
    rows = pd.DataFrame({"id": ids, "value": read_texts(clips, name)})
    counts = rows.value_counts().unstack(fill_value=0)
    if clip:
        return bool((counts > 0).sum(axis=1).max() > 1)
    return bool(counts.min(axis=1).equals(counts.max(axis=1)))


def _check_one_system(name: str, clips: pd.DataFrame, options: Options) -> None:
    with suppress(InputError):
        if not _with_runs(replace(options, seed=None), clips).system:
            return
    raise InputError(
        f"Each of several tables is one system, but '{name}' holds several, whose scores would be "
        "pooled. Keep the rows of one, or give that table alone to compare its systems."
    )


def _check_one_scale(result: Result) -> None:
    """Refuse a system in percent beside one in fractions, which would pass any gate."""
    assert result.columns
    if result.columns.unit is not None or result.columns.detection_score:
        return
    if not result.columns.numeric_columns or result.table.metric.unit:
        return
    scores = pd.Series(read_scores(result.clips, result.lead_metric))
    typical = scores[scores > 0].groupby(result.table.frame[SYSTEM]).median()
    if typical.min() <= 1 and typical.max() > max(1, _SCALE_RATIO * typical.min()):
        raise InputError(
            f"{result.lead_metric} is around {typical.min():.3g} for {typical.idxmin()} and "
            f"{typical.max():.3g} for {typical.idxmax()}, as if one were in fractions and the "
            "other in percent. Put them on one scale, or if they are, name their --unit."
        )


def _check(result: Result, *, is_file: bool) -> None:
    """Compute the result now, so that bad input is refused by the call itself."""
    if result.options.system:
        _check_one_scale(result)
    # A gate must fail, and not be refused, if a system lacks too much to be compared.
    if isinstance(result.systems, str) and not result.gates:
        raise InputError(result.systems)
    columns = result.columns
    assert columns
    if is_file and result.lead_gaps.overall is None:
        if columns.reference and columns.score:
            raise InputError(f"no reference gives {columns.score[0]}. Try CER.")
        raise InputError(
            f"the '{columns.columns[0]}' column is empty. Fill it in, or choose another."
        )
    _ = result.metrics, result.gates, result.study_size
