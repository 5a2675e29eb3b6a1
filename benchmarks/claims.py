"""Print the mel-bias paper's claims beside the stored measurements. It measures nothing anew."""

import argparse

import pandas as pd

from fairtone.report.cultures import VERDICTS, claim_tables
from fairtone.studies.probes.stored import bundled_probes
from fairtone.studies.recognition.catalogue import benchmarks
from manual import ROOT, rewrite
from markdown_tables import print_markdown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update docs/results/claims.md")
    if parser.parse_args().write:
        rewrite(ROOT / "docs" / "results" / "claims.md")
        return
    key = pd.DataFrame(VERDICTS.items(), columns=["Verdict", "Meaning"])
    print_markdown(key, has_figures=False)
    for title, table in claim_tables(bundled_probes(), benchmarks()).items():
        print(f"{title}\n")
        print_markdown(table, has_figures=False)


if __name__ == "__main__":
    main()
