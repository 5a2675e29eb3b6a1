"""The Claims tab of the Cultures page. Some claims are about the banks, so this loads torch."""

import pandas as pd
import streamlit as st

from components.common import (
    say,
    show_small_print,
    show_table,
)
from fairtone.studies.cultures.all_claims import all_claims
from fairtone.studies.cultures.claims import KEY, VERDICTS, claims_table
from fairtone.studies.recognition.benchmarks import benchmarks
from views.cultures.probe_corpora import stored_probes


def show_claims() -> None:
    say(f"Each of the paper's claims, beside the stored measurements. {KEY}")
    show_small_print([f"{verdict}: {meaning}." for verdict, meaning in VERDICTS.items()])
    for number, (title, table) in enumerate(_tables().items(), start=1):
        st.subheader(title, anchor=False)
        # A narrow window would hide the last column.
        order = list(dict.fromkeys(["Verdict", *table]))
        show_table(table, f"claims_{number}.csv", height="content", column_order=order)


@st.cache_resource(max_entries=1, show_spinner="Comparing the claims…")
def _tables() -> dict[str, pd.DataFrame]:
    sections = all_claims(stored_probes(), benchmarks())
    return {title: claims_table(claims) for title, claims in sections.items()}
