"""Plotly figures from result records, shared by the app and the HTML reports."""
