import streamlit as st

from components.culture_cost import show_cost_tradeoff
from components.page_parts import show_tabs
from components.tradeoff_methods import show_method_tradeoff

st.title("Trade-offs", anchor=False)
contents = {
    "Fairness against utility, by method": show_method_tradeoff,
    "Fairness against cost, by front-end": show_cost_tradeoff,
}
show_tabs(contents, key="tradeoff_part")
