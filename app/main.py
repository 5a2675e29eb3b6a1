import streamlit as st

from components.common import show_errors
from fairtone.store.folders import bundled

st.set_page_config(page_title="Fairtone", page_icon=":material/graphic_eq:", layout="wide")
st.logo(str(bundled("assets") / "logo.svg"), size="large")
# Streamlit's default margins push each page's first figure below the fold.
st.html("<style>.stMainBlockContainer { padding: 4rem 3rem }</style>")
page = st.navigation(
    [
        st.Page("views/frontends.py", title="Front-ends", icon=":material/graphic_eq:"),
        st.Page("views/transcribe.py", title="Transcribe", icon=":material/music_note:"),
        st.Page("views/corpora.py", title="Corpora", icon=":material/library_music:"),
        st.Page("views/audit.py", title="Audit", icon=":material/balance:"),
        st.Page("views/tradeoffs.py", title="Trade-offs", icon=":material/swap_vert:"),
        st.Page("views/cultures.py", title="Cultures", icon=":material/public:"),
        st.Page("views/train.py", title="Train", icon=":material/model_training:"),
    ],
    position="top",
)
with show_errors():
    page.run()
