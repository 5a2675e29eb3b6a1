"""Tables as the manual shows them."""

import pandas as pd


def print_markdown(table: pd.DataFrame, *, has_figures: bool = True) -> None:
    """Print a table and a blank line. Figures, in every column but the first, go to the right."""
    rule = ["---", *["--:" if has_figures else "---"] * (table.shape[1] - 1)]
    for row in (table.columns, rule, *table.astype(object).fillna("").to_numpy()):
        print(f"| {' | '.join(map(str, row))} |")
    print()
