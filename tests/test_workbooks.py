"""A workbook gives the table that its CSV file would, or a message with the cause."""

import datetime
import io
import zipfile

import pandas as pd
import pytest

from fairtone.errors import InputError
from fairtone.io.tables import read_table
from user_files import workbook, zipped

ROWS = [["Speaker", "f1"], ["007", 0.123456789], ["NA", 1]]
CELLS = {"speaker": ["007", "NA"], "f1": ["0.123456789", "1"]}


def cells(data, required=("f1",)):
    return read_table(data, required, name="t.xlsx").cells.to_dict("list")


def with_sheet_changed(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"]
    assert old in sheet
    return zipped(parts | {"xl/worksheets/sheet1.xml": sheet.replace(old, new)})


def test_labels_stay_as_typed_and_numbers_keep_their_digits():
    def style(book):
        book["A"]["A2"].number_format = "000"
        book["A"]["B2"].number_format = "0%"

    rows = [["speaker", "f1"], [7, 0.123456789], ["007", True], [7, datetime.date(2024, 2, 1)]]
    assert cells(workbook(style, A=rows)) == {
        "speaker": ["007", "007", "7"],
        "f1": ["0.123456789", "TRUE", "2024-02-01"],
    }


def test_a_message_gives_the_row_as_the_spreadsheet_numbers_it():
    rows = [["March;\nfinal; all; of; it"], [], [None, "g", "f1"], [None, "a", "#DIV/0!"]]
    with pytest.raises(InputError, match=r"t\.xlsx, line 4: f1 '#DIV/0!' is not a number"):
        read_table(workbook(A=rows), ["f1"], name="t.xlsx").numbers("f1")


@pytest.mark.parametrize("required", [["f1"], []])
def test_the_table_is_found_among_remarks_and_hidden_or_empty_sheets(required):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    data = workbook(hide, About=[["Scores, by speaker"]], Old=ROWS[:2], New=ROWS, Empty=[])
    assert cells(data, required) == CELLS


def test_a_cell_merged_down_a_column_holds_for_each_row():
    table = pd.DataFrame({"gender": list("ffm"), "speaker": list("abc"), "f1": [1, 2, 3]})
    buffer = io.BytesIO()
    table.set_index(["gender", "speaker"]).to_excel(buffer)
    assert cells(buffer.getvalue()) == table.astype(str).to_dict("list")


def test_a_wrong_stated_size_loses_no_row():
    assert cells(with_sheet_changed(workbook(A=ROWS), b'"A1:B3"', b'"A1:A1"')) == CELLS


def test_a_formula_gives_its_saved_result_and_is_refused_without_one():
    data = workbook(A=[*ROWS[:2], ["NA", "=2/2"]])
    with pytest.raises(InputError, match="sheet 'A': cell B3 is a formula with no saved result"):
        cells(data)
    assert cells(with_sheet_changed(data, b"</f><v />", b"</f><v>1</v>")) == CELLS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (workbook(Valid=ROWS, Test=ROWS), "several sheets that could be the table: Valid, Test"),
        (workbook(A=[]), "no visible sheet"),
        (workbook(A=[["a", "b"]]), "no 'f1' column.*found: a, b"),
        (workbook(A=ROWS)[:-50], "damaged"),
        (zipped({"content.xml": "<a/>"}), "is not an Excel workbook"),
        (with_sheet_changed(workbook(A=ROWS), b"</sheetData>", b""), "damaged"),
    ],
    ids=["two tables", "empty", "no column", "cut", "another zip", "broken sheet"],
)
def test_unusable_workbooks_are_named_with_the_cause(data, message):
    with pytest.raises(InputError, match=f"^t.xlsx.*{message}"):
        cells(data)
