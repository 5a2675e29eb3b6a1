"""Which of a table's rows hold data, whatever its format."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.io.tables.table import ESCAPED_FORMULA, Table, column_key

_SUMMARY = (
    r"(grand |sub)?totals?|sum|mean|average|avg|overall|median|macro|micro|weighted|variance"
    r"|std|st\.? ?dev|dev|deviation|standard|error|stderr"
)
# Also names, languages and places, so these count only beside other summaries.
_DOUBTFUL_SUMMARY = r"min|max|minimum|maximum|count|n|all|sd|se|sem|var|q[13]|(25|50|75)%"
_BETWEEN_WORDS = r"[\s._:()±/+-]*"
_SURE_LABEL = re.compile(
    rf"(?!(dev|standard|error|weighted|macro|micro)$)({_SUMMARY})"
    rf"({_BETWEEN_WORDS}({_SUMMARY}|{_DOUBTFUL_SUMMARY})){{0,3}}{_BETWEEN_WORDS}",
    re.I,
)
# Also words that people say, so such a row must show in its other cells that it sums up.
_STATISTICS_OF_WORD = {
    **dict.fromkeys(("total", "totals", "overall"), ("sum", "mean")),
    **dict.fromkeys(("mean", "average"), ("mean",)),
    "sum": ("sum",),
    "median": ("median",),
    "variance": ("var",),
    "deviation": ("std",),
}
_DOUBTFUL_LABEL = re.compile(rf"({_DOUBTFUL_SUMMARY})[.:]?", re.I)
_NUMBER_LIKE = re.compile(r"[\d\s.,%+±()-]*(e[+-]?\d+)?|nan?", re.I)
_NUMBER = r"-?\d+(?:[.,](\d+))?"
_UNIT = re.compile(r"[(\[]?(s|sec|seconds|hz|midi|semitones|years|%|[-–—]*)[)\]]?", re.I)
_CODE_FENCE = re.compile(r"```\w*")
# basic-pitch goes on with a cell for each frame's bend.
_LIST_COLUMN = "pitch_bend"


def table_of(records: Iterator[tuple[int, list[str]]], name: str, delimiter: str) -> Table:
    """Build a table from rows with their line numbers, of which the first is the header."""
    header_line, header_cells = next(records)
    header = [column_key(ESCAPED_FORMULA.sub("", cell)) for cell in header_cells]
    if repeated := next((key for key, uses in Counter(header).items() if key and uses > 1), None):
        raise InputError(f"{name} has two columns called '{repeated}'. Rename one.")

    width = len(header)
    # One flat list: a million small ones would keep the garbage collector busy.
    lines = array("q")
    kept, remarks, labelled = [], [], {}
    for line, cells in records:
        if len(cells) > width and any(cells[width:]) and _LIST_COLUMN not in header:
            raise InputError(
                f"{name}, line {line}: more cells than the header has columns. "
                f"Put quotes around cells that hold '{delimiter}'."
            )
        # Files that were joined end to end repeat their header. A backslash is Audacity's.
        first = next(filter(None, cells), None)
        if not first or cells == header_cells or (cells[0] == "\\" and header[0] == "onset_s"):
            continue
        if first in header_cells and sorted(cells) == sorted(header_cells):
            raise InputError(
                f"{name}, line {line}: the header comes again, with its columns in another order. "
                "Give the files that were joined the same order."
            )
        if first[0] == "`" and _CODE_FENCE.fullmatch("".join(cells)):
            continue
        if line == header_line + 1 and all(map(_UNIT.fullmatch, cells)):
            remarks.append(f"{name}, line {line}: left out, as it holds units.")
            continue
        is_label = _SURE_LABEL.fullmatch(first) or _DOUBTFUL_LABEL.fullmatch(first)
        if is_label and all(map(_NUMBER_LIKE.fullmatch, cells[cells.index(first) + 1 :])):
            labelled[len(lines)] = first
        lines.append(line)
        kept += cells if len(cells) == width else (cells + [""] * width)[:width]

    columns = {key: kept[position::width] for position, key in enumerate(header) if key}
    del kept
    table = pd.DataFrame(columns, index=np.array(lines, dtype=int), dtype=str)
    del columns
    for key in table:
        if table[key].str.startswith("'").any():
            table[key] = table[key].str.replace(ESCAPED_FORMULA, "", regex=True)
    summaries = table.index[_summaries(table, labelled)]
    remarks += [f"{name}, line {line}: left out, as it sums up other rows." for line in summaries]
    return Table(name, table.drop(summaries), delimiter, tuple(remarks))


def _summaries(table: pd.DataFrame, labelled: dict[int, str]) -> list[int]:
    """Of the rows that are a summary's label and numbers, return those that are no group's."""
    rows = np.array(list(labelled), dtype=int)
    has_gaps = dict(zip(labelled, (table.iloc[rows] == "").any(axis=1), strict=True))
    # A label that fills several whole rows names a group, such as "average" speakers.
    uses = Counter(label for row, label in labelled.items() if not has_gaps[row])
    rows = rows[[has_gaps[row] or uses[label] == 1 for row, label in labelled.items()]]
    if not len(rows):
        return []
    data = table.drop(table.index[list(labelled)])
    usually_filled = (data != "").mean() > 0.5
    summaries, part_start = [], 0
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
        part, part_start = table.iloc[part_start : run[0]], run[-1] + 1
        word_of = {row: labelled[row].lower().rstrip(".") for row in run.tolist()}
        terms = [row for row, word in word_of.items() if word not in _STATISTICS_OF_WORD]
        if any(_SURE_LABEL.fullmatch(labelled[row]) for row in terms):
            summaries += run.tolist()
            continue
        words, is_last = [], len(table) - 1 in run
        for row in word_of.keys() - terms:
            cells, word = table.iloc[row], word_of[row]
            is_total = (is_last or 0 in run) and _is_total(cells, data, word)
            may_be_subtotal = (cells.eq("") & usually_filled).any()
            is_count = word.startswith("total") and _counts_text(cells, data)
            if is_total or (may_be_subtotal and (is_count or _adds_up(cells, part, word))):
                words.append(row)
        if words or (is_last and all(has_gaps[row] for row in run)):
            summaries += sorted(words + terms)
    return summaries


def _is_total(cells: pd.Series, data: pd.DataFrame, word: str) -> bool:
    """Judge a table's first or last row, whose figures may be weighted and so not add up."""
    is_left_blank = (cells == "") & (data != "").all()
    has_text = ~data.head(1).map(lambda cell: bool(_NUMBER_LIKE.fullmatch(cell))).all()
    return word == "overall" or (is_left_blank & has_text).any() or _adds_up(cells, data, word)


def _counts_text(cells: pd.Series, data: pd.DataFrame) -> bool:
    """Whether a row has a whole number under a column of text, as a count of recordings is."""
    columns = cells.index[cells.str.isdecimal()]
    return any(not data[key].str.match(_NUMBER).any() for key in columns)


def _adds_up(cells: pd.Series, data: pd.DataFrame, word: str) -> bool:
    """Whether a row's numbers are the statistic that its word names, to their last decimal."""
    agreements = []
    for key, cell in cells.items():
        if not (number := re.match(_NUMBER, cell)):
            continue
        value, decimals = float(number[0].replace(",", ".")), len(number[1] or "")
        texts = data[key].str.extract(f"^({_NUMBER})")[0]
        column = texts.str.replace(",", ".").astype(float).dropna()
        statistics = column.agg(list(_STATISTICS_OF_WORD[word]))
        tolerance = 0.6 * 10.0**-decimals if decimals else 0
        agrees = len(column) > 1 and ((statistics - value).abs() <= tolerance).any()
        # An id may happen to be the mean of the others, but is then one of them too.
        if agrees and not column.eq(value).any():
            return True
        agreements.append(agrees)
    return bool(agreements) and all(agreements)
