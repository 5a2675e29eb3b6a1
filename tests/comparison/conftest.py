import pytest

from fairtone.comparison.banks import BankOptions, build_bank
from fairtone.frontends import LABELS


@pytest.fixture(scope="session")
def banks():
    return {name: build_bank(name, BankOptions()) for name in LABELS}
