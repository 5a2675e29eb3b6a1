import numpy as np
import pytest

from fairtone.io.notes import Notes
from fairtone.tasks.note_errors import count_errors, note_score_by_pitch
from fairtone.tasks.note_metrics import note_scores

FIRST, SECOND = (1, 2, 60), (2, 3, 62)


def notes(*rows):
    return Notes(*np.array(rows, dtype=float).reshape(-1, 3).T)


@pytest.mark.parametrize("has_offsets", [True, False])
@pytest.mark.parametrize(
    ("heard", "errors"),
    [
        ([FIRST, SECOND], {}),
        ([], {"missed": 2}),
        ([FIRST], {"missed": 1}),
        ([(0.2, 0.4, 60), FIRST, SECOND], {"extra": 1}),
        ([(1, 1.5, 60), (1.5, 2, 60.2), SECOND], {"split": 1}),
        ([(1, 3, 60)], {"merged": 1}),
        ([FIRST, (2, 3, 50.3)], {"octave": 1}),
        ([FIRST, (2, 3, 62.6)], {"out of tune": 1}),
        ([(0.9, 2, 60), SECOND], {"early": 1}),
        ([FIRST, (2.1, 3, 62)], {"late": 1}),
    ],
)
def test_each_error_has_one_kind(heard, errors, has_offsets):
    reference = notes(FIRST, SECOND)
    if not has_offsets:
        reference.offset_s[:] = np.nan
    assert {kind: n for kind, n in count_errors(reference, notes(*heard)).items() if n} == errors


def test_the_score_is_divided_among_the_pitches_that_were_sung():
    reference, heard = notes(FIRST, SECOND), notes(FIRST, (2, 2.5, 74), (2.5, 3, 74))
    table = note_score_by_pitch(reference, heard)
    assert table.values.tolist() == [[60, 0.4, 0.4], [62, 0.6, 0]]
    assert table["hit"].sum() == note_scores(reference, heard)["COnP"]
