"""Print the mel-bias paper's claims beside the stored measurements: the tables of docs/claims.md.

It measures nothing anew. With --write it also puts them into that page.
"""

import argparse
from pathlib import Path

from fairtone.cultures.all_claims import all_claims
from fairtone.cultures.claims import claims_table
from fairtone.probes.stored import bundled_probes
from fairtone.recognition.benchmarks import benchmarks
from fairtone.store.files import write_file

PAGE = Path(__file__).parents[1] / "docs" / "claims.md"
MARK = "<!-- benchmarks/claims.py --write replaces everything below. -->\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update docs/claims.md")
    arguments = parser.parse_args()
    lines = []
    for title, claims in all_claims(bundled_probes(), benchmarks()).items():
        table = claims_table(claims)
        rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
        lines += ["", f"## {title}", "", *(f"| {' | '.join(row)} |" for row in rows)]
    text = "\n".join(lines) + "\n"
    print(text, end="")
    if arguments.write:
        write_file(PAGE, PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + text)


if __name__ == "__main__":
    main()
