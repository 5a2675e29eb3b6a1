"""Print the mel-bias paper's claims beside the stored measurements. It measures nothing anew."""

from fairtone.cultures.all_claims import all_claims
from fairtone.cultures.claims import claims_table
from fairtone.probes.stored import bundled_probes
from fairtone.recognition.benchmarks import benchmarks
from markdown_tables import print_markdown


def main() -> None:
    for title, claims in all_claims(bundled_probes(), benchmarks()).items():
        print(f"{title}\n")
        print_markdown(claims_table(claims), has_figures=False)


if __name__ == "__main__":
    main()
