"""The Claims tab of the Cultures page. Some claims are about the banks, so this loads torch."""

import pandas as pd
import streamlit as st

from components.common import say, show_small_print, show_table
from components.studies import all_studies, stored_probes
from fairtone.report.cultures import KEY, VERDICTS, claim_tables
from fairtone.studies.recognition import Benchmark

_CHARACTER_PX = 7


def show_claims() -> None:
    say(f"The paper's claims, beside our measurements and your runs of its benchmarks. {KEY}")
    show_small_print([f"{verdict}: {meaning}" for verdict, meaning in VERDICTS.items()])
    for number, (title, table) in enumerate(_tables(tuple(all_studies())).items(), start=1):
        st.subheader(title, anchor=False)
        # A narrow window would hide the last column.
        order = list(dict.fromkeys(["Verdict", *table]))
        # Streamlit fits a column to its usual cell, and most cells of this one are empty.
        width_px = _CHARACTER_PX * int(table["Claim"].str.len().max())
        options = {"column_order": order, "column_config": {"Claim": {"width": width_px}}}
        show_table(table, f"claims_{number}.csv", height="content", **options)


@st.cache_resource(max_entries=1, hash_funcs={Benchmark: id}, show_spinner="Comparing the claims…")
def _tables(studies: tuple[Benchmark, ...]) -> dict[str, pd.DataFrame]:
    return claim_tables(stored_probes(), studies)
