import pytest

import planted


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    return planted.write_corpus(tmp_path_factory.mktemp("planted") / "planted")
