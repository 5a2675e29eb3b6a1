"""Print the abbreviations of docs/glossary.md. They are the app's tooltips."""

import runpy

import pandas as pd

from benchmarks.markdown_tables import print_markdown
from fairtone.io.folders import bundled


def main() -> None:
    terms = runpy.run_path(str(bundled("app") / "components" / "common.py"))["TERMS"]
    rows = sorted(terms.items(), key=lambda row: row[0].casefold())
    print_markdown(pd.DataFrame(rows, columns=["Term", "Meaning"]), has_figures=False)


if __name__ == "__main__":
    main()
