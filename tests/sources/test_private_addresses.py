"""Where a URL from outside may lead. The resolver and the transport are fakes: nothing connects."""

import socket

import httpx2
import pytest
from support.syncing import synced
from support.trees import found

from treeshelf import Library

PUBLIC, PRIVATE = "93.184.216.34", "10.1.2.3"
NOT_PUBLIC = [
    *(PRIVATE, "127.0.0.1", "0.0.0.0", "172.16.0.9", "192.168.1.9", "169.254.7.7", "100.64.0.9"),
    *("224.0.0.9", "::1", "fd12::9", "fe80::9", "fec0::9", "::ffff:10.1.2.3", "64:ff9b::a01:203"),
    "2002:a01:203::",
]


class Network:
    def __init__(self):
        self.hosts = {"open.test": [PUBLIC], "inner.test": [PRIVATE]}
        self.redirects = {}
        self.requests = []  # what would have been connected to, and the Host header

    def resolve(self, host, *_arguments, **_options):
        return [(0, 0, 0, "", (address, 0)) for address in self.hosts[host]]

    def answer(self, request):
        self.requests.append((request.url.host, request.headers["Host"]))
        if target := self.redirects.get(request.url.path):
            return httpx2.Response(302, headers={"Location": target})
        return httpx2.Response(200, text=f"Words of {request.headers['Host']}.")


@pytest.fixture(autouse=True)
def network(monkeypatch, _loopback_only):
    fake = Network()
    monkeypatch.setattr(socket, "getaddrinfo", fake.resolve)
    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", lambda _, r: fake.answer(r))
    monkeypatch.setattr(socket, "create_connection", lambda *_a, **_k: pytest.fail("connected"))
    return fake


def post(client, url):
    return client.post("/api/sources/url", json={"url": url})


def test_http_and_mcp_refuse_what_is_not_public(client, library, network):
    for address in NOT_PUBLIC:
        network.hosts["mixed.test"] = [PUBLIC, address]
        assert post(client, "http://mixed.test/").json()["code"] == "private_address", address
    call = {"name": "add_source", "arguments": {"url": "http://inner.test/"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}

    with client:
        reply = client.post("/mcp", json=message, headers={"Accept": "application/json"})

    assert "private or loopback" in reply.json()["result"]["content"][0]["text"]
    assert (network.requests, library.documents()) == ([], [])


def test_every_redirect_and_every_refresh_is_checked(client, library, network):
    network.redirects["/away"] = "http://inner.test/a.txt"
    assert "inner.test is a private" in post(client, "http://open.test/away").json()["error"]
    page = post(client, "http://open.test/a.txt").json()

    network.hosts["open.test"] = [PRIVATE]
    synced(library)

    assert "open.test is a private" in library.document(page["id"]).error
    assert found(library, "words") == ["Words of open.test."]
    assert set(network.requests) == {(PUBLIC, "open.test")}  # the very address that was checked


def test_the_machines_user_or_its_configuration_may_allow_it(client, library, monkeypatch):
    (own,) = library.add("http://inner.test/a.txt")
    job = library.wait(client.post(f"/api/sources/{own.id}/refresh").json()["job_id"])
    assert (own.status, job.unchanged_count) == ("ready", 1)

    monkeypatch.setenv("TREESHELF_ALLOW_PRIVATE_URLS", "true")
    with Library(library.location) as allowing:
        assert allowing.add_url("http://inner.test/b.txt").status == "ready"
