import streamlit as st

from components.common import show_errors
from views.train.form import fill_in_form, offer_start
from views.train.jobs import show_jobs

st.title("Train", anchor=False)
request = None
form = st.container()
with form, show_errors():
    request = fill_in_form()
# Finding the device loads torch, which the jobs below need not wait for.
show_jobs()
if request:
    with form, show_errors():
        offer_start(request)
