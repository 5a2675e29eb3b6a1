"""The controls that say what each column of a table is for."""

from typing import Any

import streamlit as st

from components.choices import choose_groups, chosen_groups
from fairtone.auditing import Guesses, Options, ScoreColumns, sounds_like_errors
from fairtone.io import Table
from fairtone.stats import EACH_CLIP

_MAX_OFFERED_VALUES = 200
_KINDS = {
    "A score": ("score",),
    "Reference and hypothesis text": ("reference", "hypothesis"),
    "Label and prediction": ("label", "prediction"),
}


def pick_roles(table: Table, guesses: Guesses, key: str) -> tuple[ScoreColumns, Options] | str:
    """Return the columns' roles, or else what is still to be chosen.

    ``key`` names the table, so that a new one starts from its own guesses.
    """
    names = list(table.cells.columns)

    def kept(name: str) -> dict[str, Any]:
        return {"key": f"{name}_{key}", "persist_state": "session", "bind": "query-params"}

    def suggest(name: str, value: object) -> None:
        if f"{name}_{key}" not in st.query_params:
            st.session_state.setdefault(f"{name}_{key}", value)

    def pick(role: str, options: list[str], **more: Any) -> str | None:
        # A box that starts empty can be cleared again, so the guess goes in through the state.
        suggest(role, guesses.roles[role])
        return st.selectbox(role.capitalize(), options, None, **kept(role), **more)

    # A pair of columns is surer evidence than a column of numbers, which may be anything.
    likely = [at for at, roles in enumerate(_KINDS.values()) if all(map(guesses.roles.get, roles))]
    kind = st.selectbox("Each row holds", list(_KINDS), max(likely, default=0), **kept("kind"))
    chosen: dict[str, Any] = {
        role: pick(role, guesses.numeric_columns if role == "score" else names)
        for role in _KINDS[kind]
    }
    missing = [role for role, column in chosen.items() if column is None]
    if score := chosen.get("score"):
        chosen["lower_is_better"] = st.toggle(
            "Lower is better", sounds_like_errors(score), **kept(f"lower_{score}")
        )
        chosen["score"] = (score,)
    if "reference" in chosen:
        chosen["raw_text"] = st.toggle(
            "Raw text", help="Count letter case and punctuation as errors.", **kept("raw_text")
        )
    if "label" in chosen:
        chosen["class_case"] = st.selectbox(
            "Classes that differ only in case",
            ["keep", "ignore"],
            None,
            format_func={"keep": "Are different classes", "ignore": "Are one class"}.__getitem__,
            placeholder="Ask if there are any",
            **kept("class_case"),
        )
    by_key = f"by_{key}"
    suggest("by", chosen_groups(guesses.groupings) or list(guesses.by))
    by = st.multiselect(
        "Group by",
        guesses.groupings,
        **kept("by"),
        on_change=lambda: choose_groups(st.session_state[by_key]),
        accept_new_options=True,
        help="Choose two to cross them. `age:3` makes three bins of about equal size; "
        "type `age:18/40/60` for edges of your own.",
    )
    speaker = pick(
        "speaker",
        list(dict.fromkeys([*names, EACH_CLIP])),
        placeholder=guesses.roles["speaker"] or "None: no intervals or p-values",
        help="Clips of one speaker are alike, so intervals and p-values count speakers. Choose "
        "`clip` if every clip is another person's.",
    )
    system = pick(
        "system", names, placeholder="None: one system", help="To compare several systems."
    )
    seed = None
    if system:
        seed = pick(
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
            system=system,
            seed=seed,
            min_speakers=st.number_input(
                "Fewest speakers in a group",
                min_value=1,
                help="Smaller groups are listed, but stay out of the gap.",
                **kept("min_speakers"),
            ),
            missing=tuple(
                st.multiselect(
                    "Values that mean 'not known'",
                    [value for value in values[:_MAX_OFFERED_VALUES] if value],
                    accept_new_options=True,
                    **kept(f"missing_{by}"),
                )
            ),
            reference_group=st.text_input(
                "Reference group",
                help="Every other group is compared with this one.",
                **kept(f"reference_group_{by}"),
            )
            or None,
        )
    return ScoreColumns(**chosen), options
