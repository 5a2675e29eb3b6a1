"""A table's cells, and the numbers in them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.io.tables.text import INVISIBLE

# How pandas, R, databases, spreadsheets and people write a missing number.
_NO_NUMBER = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—")


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as stripped text, under `column_key` headers, indexed by their line in the file."""

    name: str
    cells: pd.DataFrame
    delimiter: str = ","
    remarks: tuple[str, ...] = ()
    """A sentence for each row that was left out although it held something."""
    has_header: bool = True

    def numbers(self, column: str, *, allow_empty: bool = False) -> np.ndarray:
        """Read a column as finite numbers, with NaN for missing ones where those are allowed.

        ``0,85`` and ``85%`` are both 0.85, and a column of true and false is 1 and 0. A cell may
        repeat its column's unit, as ``0.5 s`` does under ``onset_s``.
        """
        values = _to_floats(self.cells[column])
        if np.isfinite(values).all():
            return values
        text = self.cells[column].str.normalize("NFKC").str.lower()
        is_given = ~text.isin(_NO_NUMBER).to_numpy()
        if text[is_given].isin(("true", "false")).all():
            text = text.replace({"true": "1", "false": "0"})
        if column.endswith(("_s", "_hz")):
            text = text.str.removesuffix(column.rpartition("_")[2])
        is_percent = text.str.endswith("%").to_numpy(dtype=bool)
        plain = text.str.removesuffix("%").str.replace("\N{MINUS SIGN}", "-").str.strip()
        values = _to_floats(self._with_decimal_points(plain, column))
        is_bad = ~np.isfinite(values) & (is_given | (not allow_empty))
        if is_bad.any():
            raise self.error(is_bad, column, "is not a number. Correct that cell")
        if is_percent.any() and (is_bare := is_given & ~is_percent).any():
            raise self.error(is_bare, column, "has no % as other cells do. Write them all alike")
        return values / 100 if is_percent.any() else values

    def error(self, is_bad: np.ndarray, column: str, problem: str) -> InputError:
        """Describe the first cell of ``column`` where ``is_bad`` holds."""
        return InputError(self._describe(int(np.argmax(is_bad)), column, problem))

    def problems(self, is_bad: np.ndarray, column: str, problem: str) -> list[str]:
        """Describe every cell of ``column`` where ``is_bad`` holds."""
        return [self._describe(row, column, problem) for row in np.flatnonzero(is_bad).tolist()]

    def _describe(self, row: int, column: str, problem: str) -> str:
        value = INVISIBLE.sub("", self.cells[column].iloc[row])
        return f"{self.name}, line {self.cells.index[row]}: {column} '{value}' {problem}."

    def _with_decimal_points(self, text: pd.Series, column: str) -> pd.Series:
        """Write numbers with a point and no thousands marks, unless that takes a guess."""
        text = text.str.replace(r"(\d)[ '’](\d{3})\b", r"\1\2", regex=True)
        for thousands, decimal in (",.", ".,"):
            grouped = rf"[+-]?[1-9]\d{{0,2}}(\{thousands}\d{{3}})+"
            marked = text[text.str.contains(thousands, regex=False)]
            # One cell with both marks, as in 1,046.5, settles which is which.
            if (
                marked.str.fullmatch(rf"{grouped}\{decimal}\d+").any()
                and marked.str.fullmatch(rf"{grouped}(\{decimal}\d+)?").all()
            ):
                return text.str.replace(thousands, "").str.replace(",", ".")
        has_comma = text.str.contains(r"\d,\d").to_numpy(dtype=bool)
        if not has_comma.any():
            return text
        if text.str.contains(".", regex=False).any():
            problem = "has a comma, in a column with points. Use one decimal mark and no other"
            raise self.error(has_comma, column, problem)
        # Semicolons are the sign of a spreadsheet that writes decimal commas.
        could_be_thousands = text[has_comma].str.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+")
        if self.delimiter != ";" and could_be_thousands.all():
            problem = "could be thousands or decimals. Remove the comma, or write a point"
            raise self.error(has_comma, column, problem)
        return text.str.replace(",", ".")


def _to_floats(text: pd.Series) -> np.ndarray:
    return pd.to_numeric(text, errors="coerce").to_numpy(dtype=float, copy=True)
