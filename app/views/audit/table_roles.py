"""The controls that say what each column of a table is for."""

from typing import Any

import streamlit as st

from components.address import chosen_all, pick, pick_many, pick_or_none, pick_value
from fairtone.auditing import Guesses, Options, ScoreColumns
from fairtone.io import Table
from fairtone.stats import EACH_CLIP, sounds_like_errors
from views.audit.questions import pick_questions

_MAX_OFFERED_VALUES = 200
_KINDS = {
    "A score": ("score",),
    "Reference and hypothesis text": ("reference", "hypothesis"),
    "Label and prediction": ("label", "prediction"),
    "A trial's true label and score": ("label", "detection_score"),
}


def pick_roles(table: Table, guesses: Guesses, key: str) -> tuple[ScoreColumns, Options] | str:
    """Return the columns' roles, or else what is still to be chosen.

    ``key`` names the table, so that a new one starts from its own guesses.
    """
    names = list(table.cells.columns)

    def column(role: str, options: list[str], **more: Any) -> str | None:
        return pick_or_none(
            role.replace("_", " ").capitalize(),
            options,
            f"{role}_{key}",
            guesses.roles[role],
            **more,
        )

    # A pair of columns is surer evidence than a column of numbers, which may be anything.
    likely = [at for at, roles in enumerate(_KINDS.values()) if all(map(guesses.roles.get, roles))]
    kind = pick("Each row holds", _KINDS, f"kind_{key}", list(_KINDS)[max(likely, default=0)])
    chosen: dict[str, Any] = {
        role: column(role, guesses.numeric_columns if role.endswith("score") else names)
        for role in _KINDS[kind]
    }
    missing = [role for role, column in chosen.items() if column is None]
    if score := chosen.get("score"):
        chosen["lower_is_better"] = pick_value(
            st.toggle, "Lower is better", f"lower_{score}_{key}", sounds_like_errors(score)
        )
        chosen["score"] = (score,)
    if "reference" in chosen:
        chosen["raw_text"] = pick_value(
            st.toggle,
            "Raw text",
            f"raw_text_{key}",
            False,
            help="Count letter case and punctuation as errors.",
        )
    if "prediction" in chosen:
        chosen["class_case"] = pick_or_none(
            "Classes that differ only in case",
            ["keep", "ignore"],
            f"class_case_{key}",
            format_func={"keep": "Are different classes", "ignore": "Are one class"}.__getitem__,
            placeholder="Ask if there are any",
        )
    by = pick_many(
        "Group by",
        guesses.groupings,
        f"by_{key}",
        [name for name in chosen_all("by") if name in guesses.groupings] or guesses.by,
        accept_new_options=True,
        help="Choose two to cross them. `age:3` makes three bins of about equal size; "
        "type `age:18/40/60` for edges of your own.",
    )
    speaker = column(
        "speaker",
        list(dict.fromkeys([*names, EACH_CLIP])),
        placeholder=guesses.roles["speaker"] or "None: no intervals or p-values",
        help="Clips of one speaker are alike, so intervals and p-values count speakers. Choose "
        "`clip` if every clip is another person's.",
    )
    system = column(
        "system", names, placeholder="None: one system", help="To compare several systems."
    )
    seed = None
    if system:
        seed = column(
            "seed", names, placeholder="None: one run each", help="To count the luck of training."
        )

    if missing:
        return (
            f"In the sidebar, choose the {' and the '.join(missing)} column, or say that each row "
            "holds something else. If the references are in another file, use **Add columns**."
        )
    if not by:
        return "In the sidebar, choose a column to group by, such as gender or language."
    values = sorted(
        {value for name in by if name in names for value in table.cells[name].unique()}
    )
    with st.expander("Which groups count"):
        options = Options(
            by=tuple(by),
            speaker=speaker,
            second_unit=guesses.roles["second_unit"],
            text_column=chosen.get("reference") or "",
            cased_column=chosen["label"] if chosen.get("class_case") == "keep" else "",
            system=system,
            seed=seed,
            min_speakers=pick_value(
                st.number_input,
                "Fewest speakers in a group",
                f"min_speakers_{key}",
                1,
                min_value=1,
                help="Smaller groups are listed, but stay out of the gap.",
            ),
            missing=tuple(
                pick_many(
                    "Values that mean 'not known'",
                    [value for value in values[:_MAX_OFFERED_VALUES] if value],
                    f"missing_{'_'.join(by)}_{key}",
                    accept_new_options=True,
                )
            ),
            reference_group=pick_value(
                st.text_input,
                "Reference group",
                f"reference_group_{'_'.join(by)}_{key}",
                "",
                help="Every other group is compared with this one.",
            )
            or None,
        )
    with st.expander("Confounders and study size"):
        taken = {*chosen.get("score", ()), *map(chosen.get, _KINDS[kind][1:]), system, seed}
        words = ["words"] if "reference" in chosen else []
        others = [name for name in dict.fromkeys([*names, *words]) if name not in taken]
        options = pick_questions(options, others, key)
    return ScoreColumns(**chosen), options
