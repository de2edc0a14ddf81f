import pytest
from classroom.school import Class, Server


@pytest.fixture(scope="session")
def server(confinement, tmp_path_factory):
    """One for all tests that can share it, each in a class of its own."""
    with Server(tmp_path_factory.mktemp("classroom")) as running:
        yield running


@pytest.fixture
def teacher(server):
    return server.teacher()


@pytest.fixture
def year_9(teacher):
    return Class(teacher)


@pytest.fixture
def ada(year_9):
    return year_9.join("Ada")


@pytest.fixture
def bo(year_9):
    return year_9.join("Bo")
