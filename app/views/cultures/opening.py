"""The way in to the Cultures page from another page."""

from functools import partial

import streamlit as st

from components.choices import offer_page
from components.studies import all_studies
from fairtone.report.cultures import menu_title

STUDY_KEY, TAB_KEY, MODELS_TAB = "cultures_study", "cultures_tab", "Trained models"
MODELS_VIEW_KEY = "trained"


def offer_cultures(job_id: str) -> None:
    """Show a button that opens a job's study, if the job has one."""
    own = [one for one in all_studies() if not one.is_bundled and one.job == job_id]
    if own:
        choices = {TAB_KEY: MODELS_TAB, MODELS_VIEW_KEY: "Scores", STUDY_KEY: menu_title(own[0])}
        choose = partial(st.session_state.update, choices)
        offer_page("See by group on Cultures", "cultures", ":material/public:", choose)
