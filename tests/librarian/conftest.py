import pytest
from support.providers import ProviderServer


@pytest.fixture
def provider(monkeypatch):
    """Every provider has an address and a key. None is turned on."""
    with ProviderServer() as server:
        server.use(monkeypatch)
        yield server
