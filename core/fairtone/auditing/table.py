"""`fairtone.gaps`: the audit of any system from a table of its results."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fairtone.auditing.options import Options, texts
from fairtone.auditing.result import Result
from fairtone.auditing.score_columns import ScoreColumns
from fairtone.corpus.groups import column_names
from fairtone.corpus.more_columns import MoreColumns
from fairtone.errors import InputError, suggest
from fairtone.io.files import write_file
from fairtone.io.tables import Table, column_key
from fairtone.wording import counted

Names: TypeAlias = str | Sequence[str]


def gaps(
    dataframe: pd.DataFrame,
    by: Names,
    score: Names | None = None,
    speaker: str | None = None,
    *,
    metadata: Any = None,
    extract: Any = None,
    lower_is_better: bool | None = None,
    unit: str | None = None,
    reference: str | None = None,
    hypothesis: str | None = None,
    raw_text: bool = False,
    normaliser: Any = None,
    class_case: str | None = None,
    label: str | None = None,
    prediction: str | None = None,
    system: str | None = None,
    seed: str | None = None,
    min_speakers: int = 1,
    only: Names | None = None,
    reference_group: str | None = None,
    missing: Names | None = None,
    max_gap: float | None = None,
    min_ratio: float | None = None,
    report: str | PathLike[str] | None = None,
    csv: str | PathLike[str] | None = None,
) -> Result:
    """Compare a system's results between groups, with the speaker as the unit of evidence.

    Parameters
    ----------
    dataframe
        One row a clip.
    by
        The column to group by, or several for their intersections. ``age:3`` makes three bins of
        about equal size, and ``age:18/40/60`` cuts at those edges. Clips with an empty value are
        counted apart, as unknown.
    score
        The column of scores, or several. An empty score is left out. With one of the pairs of
        columns below, it is not needed, and names those of their metrics that are to be kept.
    speaker
        The column whose values are independent of each other, such as speakers or locations; by
        default ``speaker``, if the table has one. Without it, clips are taken as independent.
    metadata
        A further table of speakers or clips, or several, as paths or DataFrames. Each is joined on
        the column that it shares, ignoring folders and extensions.
    extract
        ``COL=PATTERN``, or several, which makes columns from the parts of an id:
        ``"aid={scene}-{city}-{location}-{clip}"``.
    lower_is_better
        Whether the scores measure errors, so that the highest group is the worst.
    unit
        The scores' unit, such as ``s``. By default it is read from the column's name, as in
        ``latency_s``, and scores from 0 to 1 that have none are shown as percentages.
    reference, hypothesis
        Columns of text, which give the metrics ``WER`` and ``CER``.
    raw_text
        Whether to score the texts as they are. By default, case and punctuation are removed.
    label, prediction
        Columns of classes, which give the metrics ``accuracy`` and ``macro-F1``.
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
    max_gap, min_ratio
        Limits on the first metric. The result's ``has_passed`` says whether they are met.
    report, csv
        Files to write the report and the result's ``by_group`` table to.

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
    if not isinstance(dataframe, pd.DataFrame):
        raise InputError(
            f"The table must be a pandas DataFrame, not {type(dataframe).__name__}. "
            "Make one with pandas.DataFrame or pandas.read_csv."
        )
    scores = ScoreColumns(
        score=() if score is None else tuple(column_names(score, "score")),
        lower_is_better=lower_is_better,
        unit=unit,
        reference=reference,
        hypothesis=hypothesis,
        raw_text=raw_text,
        normaliser=normaliser,
        class_case=class_case,
        label=label,
        prediction=prediction,
    )
    options = Options(
        by=tuple(column_names(by, "by")),
        speaker=speaker,
        system=system,
        seed=seed,
        min_speakers=min_speakers,
        only=texts(only),
        reference_group=reference_group,
        missing=texts(missing),
        max_gap=max_gap,
        min_ratio=min_ratio,
    )
    table, remarks = dataframe.copy(deep=False), tuple[str, ...]()
    if more := MoreColumns.given(metadata, extract):
        table, remarks = _extended(table, more, scores.columns)
        typed = {
            column_key(name): name for name in [*options.by, *needed_columns(scores, options)]
        }
        table = table.rename(columns={k: n for k, n in typed.items() if k not in dataframe})
    result = _result(table, scores, options, remarks=remarks)
    if csv is not None:
        write_file(Path(csv), result.to_csv())
    if report is not None:
        result.report(report)
    return result


def needed_columns(scores: ScoreColumns, options: Options) -> list[str]:
    """Return the columns that a file must have, having checked that their roles do not clash."""
    labels = [*options.by, *filter(None, (options.speaker, options.system, options.seed))]
    keys = list(map(column_key, labels))
    clashes = [(name, "score") for name in scores.numeric_columns if column_key(name) in keys]
    if options.system and keys.count(column_key(options.system)) > 1:
        clashes.append((options.system, "system"))
    for name, role in clashes:
        raise InputError(
            f"'{name}' is the {role}, so it cannot also name groups, speakers or seeds."
        )
    # Only the header can tell a term for bins from a column with a colon in its name.
    return [name for name in labels if not (name in options.by and ":" in name)] + scores.columns


def with_more_columns(
    table: Table, more: MoreColumns, scores: ScoreColumns | None = None
) -> Table:
    if not more:
        return table
    try:
        cells, remarks = _extended(table.cells, more, scores.columns if scores else [])
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error
    cells = cells.rename(columns=column_key).astype(str)
    return replace(table, cells=cells, remarks=(*table.remarks, *remarks))


def _extended(
    table: pd.DataFrame, more: MoreColumns, scored_columns: Sequence[str]
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A row that found no reference or no output is left out: an empty one would be an error."""
    found, is_lacking = more.added_to(table), np.zeros(len(table), dtype=bool)
    for name in scored_columns:
        is_lacking |= found.unmatched.get(column_key(name), False)
    remark = f"Left out, since they have nothing to score: {counted(is_lacking.sum(), 'row')}."
    return found.table[~is_lacking], (*found.remarks, *[remark] * bool(is_lacking.any()))


def gaps_of_file(table: Table, scores: ScoreColumns, options: Options) -> Result:
    """Audit a table that was read from a file. Its columns are found however they were typed."""
    for name in needed_columns(scores, options):
        if column_key(name) not in table.cells:
            raise InputError(f"{table.name} has no '{name}' column. {suggest(name, table.cells)}")
    typed = {column_key(name): name for name in [*options.by, *needed_columns(scores, options)]}
    clips = table.cells.rename(columns=typed)
    for name in scores.numeric_columns:
        clips[typed[column_key(name)]] = table.numbers(column_key(name), allow_empty=True)
    options = replace(
        options,
        by=tuple(typed[column_key(name)] for name in options.by),
        speaker=options.speaker and typed[column_key(options.speaker)],
    )
    try:
        result = _result(clips, scores, options, f"Gaps in {table.name}", table.remarks)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error
    if next(iter(result.metrics.values())).overall is None:
        if scores.reference and scores.score:
            raise InputError(f"{table.name}: no reference gives {scores.score[0]}. Try CER.")
        raise InputError(
            f"{table.name}: the '{scores.columns[0]}' column is empty. "
            "Fill it in, or choose another."
        )
    return result


def _result(
    table: pd.DataFrame,
    scores: ScoreColumns,
    options: Options,
    title: str = Result.title,
    remarks: tuple[str, ...] = (),
) -> Result:
    if not len(table):
        raise InputError("The table has no rows. It needs one row for each clip.")
    is_kept, options = options.select(table)
    table = table if is_kept.all() else table[is_kept]
    result = Result(table, scores.read(table), options, title, remarks=remarks)
    # Computed now, so that bad input is refused by the call itself.
    _ = result.comparisons, result.metrics, result.gates
    return result
