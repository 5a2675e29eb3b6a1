"""First guesses at what a table's columns are for. A person sees them and can change them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from fairtone.corpus.bins import bin_choices
from fairtone.corpus.groups import CLIP_COLUMNS, SYSTEM_COLUMNS, default_speaker_column
from fairtone.errors import InputError
from fairtone.io.tables import Table
from fairtone.stats.names import sounds_like_errors
from fairtone.stats.table import SYSTEM

_USUAL_NAMES = {
    "system": " ".join((SYSTEM, *SYSTEM_COLUMNS)),
    "seed": "seed run",
    "reference": "reference ref text transcript sentence ground_truth truth",
    "hypothesis": "hypothesis hyp transcription asr output prediction pred predicted",
    "label": "label true_label y_true class target ground_truth truth true actual",
    "prediction": "prediction predicted_label y_pred pred predicted",
}
# For headers of several words, such as "Reference text" and "ASR output".
_OUTPUT = "hypothesis hyp asr output prediction pred predicted recognised recognized decoded guess"
_CLASS = "label class scene genre category emotion"
_TELLING_WORDS = {
    "prediction": (_OUTPUT, _CLASS),
    "hypothesis": (_OUTPUT,),
    "label": (_CLASS, "label true actual truth gold target reference"),
    "reference": ("reference ref truth gold true target",),
}
_USUAL_SCORES = (
    *("score", "f1", "conp", "accuracy", "correct", "wer", "cer", "conpoff", "con", "rpa"),
    *("acc", "fmeasure", "measure", "precision", "recall", "auc", "mos", "pesq", "stoi", "sdr"),
)
_USUAL_GROUPS = ("gender", "sex", "group", "accent", "dialect", "language", "age", "city")
_SIDES = (
    "enrol enroll enrol_speaker enroll_speaker enrol_id enroll_id speaker1 speaker_1 speaker_a",
    "test test_speaker test_id speaker2 speaker_2 speaker_b",
)
_FEW_GROUPS = 12


@dataclass(frozen=True)
class Guesses:
    roles: dict[str, str | None]
    """The likeliest column for each role of the table."""
    by: list[str]
    numeric_columns: list[str]
    groupings: list[str]
    """Columns to group by, and terms for bins."""


def guess_roles(table: Table) -> Guesses:
    names = list(table.cells.columns)
    roles = {role: _first(usual.split(), names) for role, usual in _USUAL_NAMES.items()}
    roles["speaker"] = default_speaker_column(table.cells)
    for role in _TELLING_WORDS:
        fitting = [name for name in names if _role_of(name) == role]
        if len(fitting) == 1 and roles[role] is None and fitting[0] not in roles.values():
            roles[role] = fitting[0]
    distinct = table.cells.mask(table.cells == "").nunique()
    if roles["system"] and distinct[roles["system"]] < 2:
        roles["system"] = None
    if roles["label"] and roles["hypothesis"] == roles["prediction"]:
        roles["hypothesis"] = None

    numeric = [name for name in names if distinct[name] and _is_numeric(table, name)]
    taken = {*roles.values(), *CLIP_COLUMNS}
    free = [name for name in numeric if name not in taken and name not in _USUAL_GROUPS]
    # Any other column of numbers may be anything, so the person is asked.
    named = [n for n in free if sounds_like_errors(n) or _words(n) & set(_USUAL_SCORES)]
    roles["score"] = _first([*_USUAL_SCORES, *named], free)

    roles |= _roles_in_trials(names, numeric, roles)

    taken = {*roles.values(), *CLIP_COLUMNS}
    attributes = [name for name in names if name not in taken and distinct[name] > 1]
    bins = bin_choices(table.cells[attributes])
    likely = [*_USUAL_GROUPS, *(name for name in attributes if distinct[name] <= _FEW_GROUPS)]
    by = _first(likely, attributes)
    if by and f"{by}:3" in bins:
        by = f"{by}:3"
    return Guesses(roles, [by] if by else [], numeric, names + bins)


def _roles_in_trials(
    names: list[str], numeric: list[str], roles: dict[str, str | None]
) -> dict[str, str | None]:
    """A table that names both sides of a trial is one of verification."""
    enrol, test = (_first(usual.split(), names) for usual in _SIDES)
    if not (enrol and test):
        return {"second_unit": None, "detection_score": None}
    return {
        "speaker": enrol,
        "second_unit": test,
        "label": roles["label"] or _first(("same", "lab", "is_target", "key"), names),
        "detection_score": _first(("score", "sc", "llr", "similarity"), numeric),
    }


def _words(name: str) -> set[str]:
    return set(re.split(r"[\W_]+", name))


def _role_of(name: str | None) -> str | None:
    """Return the first role for which the header has a word from each of its lists."""
    words = _words(name or "")
    fits = (r for r, lists in _TELLING_WORDS.items() if all(words & {*w.split()} for w in lists))
    return next(fits, None)


def _first(wanted: Iterable[str], names: list[str]) -> str | None:
    return next((name for name in wanted if name in names), None)


def _is_numeric(table: Table, column: str) -> bool:
    """Judged by its first cells, so that a fault further down is reported rather than hidden."""
    cells = table.cells[column]
    first = cells[cells != ""].head(3).to_frame()
    try:
        Table(table.name, first, ";").numbers(column, allow_empty=True)
    except InputError:
        return False
    return True
