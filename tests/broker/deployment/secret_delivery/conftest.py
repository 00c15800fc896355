import pytest

from support.secret_stores import running_moto, running_vault


@pytest.fixture(scope="session")
def shared_vault(tmp_path_factory):
    with running_vault(tmp_path_factory.mktemp("vault")) as server:
        yield server


@pytest.fixture
def vault(shared_vault):
    return shared_vault.wiped()


@pytest.fixture
def moto():
    with running_moto() as server:
        yield server.wiped()


@pytest.fixture(params=["vault", pytest.param("moto", marks=pytest.mark.long)])
def store(request):
    return request.getfixturevalue(request.param)
