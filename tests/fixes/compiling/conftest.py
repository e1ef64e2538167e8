import pytest

import played_gpus


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    return played_gpus.build(tmp_path_factory.mktemp("driver"))
