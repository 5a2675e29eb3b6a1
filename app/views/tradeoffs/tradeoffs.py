import streamlit as st

from components.page_parts import show_tabs
from views.tradeoffs.cost import show_cost_tradeoff
from views.tradeoffs.methods import show_method_tradeoff

st.title("Trade-offs", anchor=False)
contents = {
    "Fairness against utility, by method": show_method_tradeoff,
    "Fairness against cost, by front-end": show_cost_tradeoff,
}
show_tabs(contents, key="tradeoff_part")
