import pytest

from rigs import docker


@pytest.fixture(scope="module", autouse=True)
def docker_engine():
    with docker.engine():
        yield
