"""Numbers in bins."""

import numpy as np
import pandas as pd
import pytest

import fairtone
from fairtone.corpus.bins import bin_choices, with_bins
from fairtone.errors import InputError


def labels(values, rule):
    table, (name,) = with_bins(pd.DataFrame({"age": values}), [f"age:{rule}"])
    return [label.removeprefix("age ") for label in table[name]]


def test_a_value_on_an_edge_goes_up_and_empty_cells_are_unknown():
    found = labels(["17", "18", "39", "40", "60", "", "Unknown", "n/a"], "18/40/60")
    assert found == ["under 18", "18 to 39", "18 to 39", "40 to 59", "60 and over", "", "", ""]
    assert labels([1.5, 2.0, np.nan], "1/2") == ["1 to under 2", "2 and over", ""]
    assert labels(["39,5", "40"], "40/") == ["under 40", "40 and over"]


def test_even_bins_are_even_and_keep_equal_values_together():
    values = np.random.default_rng(0).normal(size=90)
    assert pd.Series(labels(values, "3")).value_counts().tolist() == [30, 30, 30]
    assert labels([20] * 8 + [30, 41], "3") == ["under 30"] * 8 + ["30 and over"] * 2


def test_groups_come_in_the_order_of_their_numbers():
    clips = pd.DataFrame({"f0 db": [100, 7, -20, -7, 20, None], "f1": 0.5})
    found = fairtone.gaps(clips, "f0 db:-10/5/10/100", "f1").metrics["f1"]
    expected = ["under -10", "-10 to 4", "5 to 9", "10 to 99", "100 and over"]
    assert list(found.groups) == [f"f0 db {label}" for label in expected]
    assert found.unknown.clips == 1


def test_real_columns_win_and_the_callers_table_is_left_alone():
    table = pd.DataFrame({"age": [1, 2], "age:2": "x", "age range": "y"})
    binned, names = with_bins(table, ["age:2", "age", "Age:2/"])
    assert names == ["age:2", "age", "Age:2/"]
    assert binned.iloc[0].tolist() == [1, "x", "y", "age under 2"]
    assert len(table.columns) == 3


def test_only_columns_of_many_numbers_are_offered():
    table = pd.DataFrame({"age": [*map(str, range(20, 31)), ""], "take": [1, 2] * 6, "city": "x"})
    assert bin_choices(table) == ["age:2", "age:3", "age:4"]


@pytest.mark.parametrize(
    ("values", "rule", "message"),
    [
        ([1, 2], "40", "To cut at 40, write age:40/"),
        ([1, 2], "40/18", "in rising order"),
        ([1, 2], "", "does not describe bins"),
        ([1, 1], "2", "Every age is 1"),
        (["", ""], "2", "No row has a number"),
        (["20", "teens"], "2", "'teens' is not a number.*without bins"),
    ],
)
def test_bad_terms_say_what_to_write(values, rule, message):
    with pytest.raises(InputError, match=message):
        labels(values, rule)
