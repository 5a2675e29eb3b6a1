import pytest

from fairtone.frontends import LABELS
from fairtone.studies.frontends.banks import BankOptions, build_bank


@pytest.fixture(scope="session")
def banks():
    return {name: build_bank(name, BankOptions()) for name in LABELS}
