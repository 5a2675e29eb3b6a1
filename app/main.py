import streamlit as st

from components.common import show_errors

st.set_page_config(page_title="Fairtone", page_icon=":material/graphic_eq:", layout="wide")
page = st.navigation(
    [
        st.Page("views/frontends.py", title="Front-ends", icon=":material/graphic_eq:"),
        st.Page("views/transcribe.py", title="Transcribe", icon=":material/music_note:"),
        st.Page("views/corpora.py", title="Corpora", icon=":material/library_music:"),
        st.Page("views/audit.py", title="Audit", icon=":material/balance:"),
    ],
    position="top",
)
with show_errors():
    page.run()
