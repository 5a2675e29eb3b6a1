"""What the columns of a notes file with no header mean, where the numbers leave no doubt."""

from dataclasses import replace

import numpy as np

from fairtone.errors import InputError
from fairtone.io.tables import Table

# As Hz, these are a tune that never reaches E2, and one that lies mostly under B1.
_MIDI_IF_ALL_UNDER, _MIDI_IF_MEDIAN_UNDER = 82, 60
# As MIDI, this is a tune that lies mostly above C7.
_HZ_IF_MEDIAN_OVER = 96
# C1. Lower numbers are times or durations in the pitch's place.
_LOWEST_MEDIAN = 24
# Labellers let a note run this far into the next.
_OVERLAP_S = 0.05


def with_units(table: Table) -> Table:
    """Confirm that the columns are onset, offset and MIDI or Hz, or else ask for a header."""
    onset_s, second, pitch = (table.numbers(column) for column in table.cells)

    def doubt(cause: str) -> InputError:
        return InputError(
            f"{table.name} has no header, and {cause}. Add a first line that names the columns: "
            "onset_s, then offset_s or duration_s, then pitch_midi or pitch_hz."
        )

    median = np.median(pitch)
    if median < _LOWEST_MEDIAN:
        raise doubt(f"its third column, around {median:g}, is no pitch")
    if (is_early := second <= onset_s).any():
        line = table.cells.index[is_early.argmax()]
        raise doubt(f"in line {line} the second number is not after the first, as an offset is")
    # Offsets that are taken for durations soon run into the next note.
    order = np.argsort(onset_s, kind="stable")
    if onset_s.any() and (second[order][:-1] <= np.diff(onset_s[order]) + _OVERLAP_S).all():
        raise doubt("its second column could be offsets or durations")
    if median > _HZ_IF_MEDIAN_OVER:
        unit = "hz"
    elif pitch.max() < _MIDI_IF_ALL_UNDER or median < _MIDI_IF_MEDIAN_UNDER:
        unit = "midi"
    else:
        raise doubt(f"a pitch of {median:g} could be a high voice in MIDI or a low one in Hz")
    return replace(table, cells=table.cells.rename(columns={"pitch_midi": f"pitch_{unit}"}))
