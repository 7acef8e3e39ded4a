"""Tokens, over every route in the OpenAPI schema and every tool."""

import io
import json
import re
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from support.epubs import epub_bytes
from support.pdfs import write_pdf
from support.serving import bearer
from support.trees import GUIDE, add_text, passage

from treeshelf.server.app import create_app

OPEN = {"/healthz", "/api/session"}
SECRET = "quagga"  # in every title, text, path, search and chat of the owner's


@pytest.fixture
def client(library):
    with TestClient(create_app(library, allow_writes=True), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture
def owned(library, folder):
    """Something of every kind that belongs to `default`, by the name that routes give its id."""
    text = GUIDE.replace("Oak", SECRET)
    guide = add_text(library, folder / f"{SECRET}.md", text).id
    library.edit(passage(library, guide, SECRET).chunk_id, text=f"My {SECRET}.")
    add_text(library, folder / f"{SECRET}.md", text.replace("twenty-five", "thirty"))
    (pdf,) = library.add(write_pdf(folder / f"{SECRET}.pdf", [f"A {SECRET}."]))
    book = io.BytesIO(epub_bytes({"a.xhtml": f"<p>{SECRET}</p>"}))
    job = library.wait(library.upload([(f"Books/{SECRET}.epub", book)]).job_id)
    library.remove(trashed := add_text(library, folder / f"old {SECRET}.md").id)
    sheet = add_text(library, folder / f"{SECRET}.csv", f"name,kind\n{SECRET},zebra")
    library.activate(guide)
    library.add(folder, embed=False)
    *_, answer = library.chat(f"How long does a {SECRET} last?")
    folders = [each.id for each in library.source_folders()]
    return {
        "doc_id": [guide, pdf.id, job.files[0].id, trashed],
        "node_id": [guide, f"{guide}-3", f"{guide}-4"],
        "job_id": [job.job_id],
        "conflict_id": [library.conflicts(guide)[0].id],
        "conversation_id": [answer.conversation_id],
        "source_id": [guide, *folders],
        "folder_id": folders or ["none"],
        "edition_id": [library.editions(guide)[-1].id],
        "table_id": [library.tables(sheet.id)[0].id],
        "figure_id": [f"{guide}-3-f0"],
        "annotation_id": [library.annotate(pdf.id, SECRET, note=SECRET).id],
        "row": [0],
        "column": [0],
        "page": [1],
        "task": ["tree"],
    }


def operations(client):
    schema = client.get("/openapi.json").json()
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            reference = re.search(r'schemas/(\w+)"', json.dumps(body))
            fields = schema["components"]["schemas"][reference[1]] if reference else {}
            if path not in OPEN:
                yield method.upper(), path, fields


def calls(client, owned):
    """Each route with each of the owner's ids, and arguments good enough to be acted on."""
    guide = owned["doc_id"][0]
    values = {"keep": "theirs", "at": 3, "action": "list", "folder": "Books", "doc_ids": [guide]}
    query = {"user_id": "default", "query": "gates", "containing": "a", "mode": "text"}
    query |= {"chapter_index": 0, "path": "a.xhtml"}
    for method, path, fields in operations(client):
        names = re.findall(r"{(\w+)}", path)
        body = {name: values.get(name, "x") for name in fields.get("required", ())}
        body |= {"user_id": "default"} if "user_id" in fields.get("properties", ()) else {}
        for first in owned[names[0]] if names else [None]:
            ids = {name: owned[name][0] for name in names} | dict.fromkeys(names[:1], first)
            request = {"params": query, "json": body if fields else None}
            yield method, path.format(**ids), bool(names), request


def state(library):
    documents = library.documents()
    return (
        documents,
        [library.contents(document.id) for document in documents],
        library.trash(),
        library.annotations(),
        library.active(),
        library.conversations(),
        library.source_folders(),
        library.settings(),
    )


def rpc(client, token, method, **params):
    headers = bearer(token) | {"Accept": "application/json, text/event-stream"}
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return client.post("/mcp?user_id=default", json=message, headers=headers)


def test_every_route_needs_a_token(client, library):
    assert client.get("/api/library").status_code == 401
    token = library.create_token()

    for method, path, _ in [*operations(client), ("POST", "/mcp", None)]:
        for headers in ({}, bearer(token + "0")):
            response = client.request(method, re.sub(r"{\w+}", "1", path), headers=headers)
            assert (response.status_code, response.json()["code"]) == (401, "unauthorized"), path
    assert client.get("/healthz").json() == {"status": "ok"}
    assert client.get("/api/library", headers=bearer(token) | {"Host": "shelf.example"}).is_success


def test_a_token_is_stored_hashed_and_revoking_the_last_opens_nothing(client, library):
    token = library.create_token()
    files = (path for path in Path(library.location).rglob("*") if path.is_file())
    assert not any(token[-64:].encode() in path.read_bytes() for path in files)

    library.revoke_token(library.tokens()[0].id)

    assert client.get("/api/library", headers=bearer(token)).status_code == 401
    assert client.get("/api/library").status_code == 401


def test_only_the_owner_may_pause_and_every_user_sees_it(client, library):
    owner, guest = (bearer(each.create_token()) for each in (library, library.as_user("guest")))

    assert client.post("/api/pause", headers=guest).status_code == 403
    assert client.post("/api/pause", headers=owner).status_code == 204
    assert client.post("/api/resume", headers=guest).status_code == 403
    assert client.get("/api/progress", headers=guest).json() == {"paused": True, "stages": []}
    assert client.post("/api/resume", headers=owner).status_code == 204
    assert not client.get("/api/status", headers=guest).json()["paused"]


def test_a_browser_signs_in_and_out(client, library):
    token = library.as_user("guest").create_token()

    assert client.post("/api/session", json={"token": "wrong"}).status_code == 401
    cookie = client.post("/api/session", json={"token": token}).headers["Set-Cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=strict" in cookie
    status = client.get("/api/status").json()
    assert (status["user_id"], status["signed_in"], status["may_configure"]) == (
        "guest",
        True,
        False,
    )
    assert client.delete("/api/trash", headers={"Origin": "http://evil.example"}).status_code == 403
    client.delete("/api/session")
    assert client.get("/api/status").status_code == 401


def test_no_route_reaches_another_users_things(client, library, owned):
    token, before = library.as_user("guest").create_token(), state(library)

    for method, path, names_an_id, request in calls(client, owned):
        response = client.request(method, path, headers=bearer(token), **request)

        assert SECRET not in response.text.lower(), path
        assert response.status_code < 500, path
        assert not (names_an_id and response.is_success), path
    for name in ("doc_id", "section_id"):
        for route in ("search", "context", "export"):
            query = {"query": "gates", "mode": "text", name: owned["node_id"][name != "doc_id"]}
            assert (
                SECRET not in client.get(f"/api/{route}", params=query, headers=bearer(token)).text
            )
    assert state(library) == before


def test_no_tool_reaches_another_users_things(client, library, owned):
    token, before = library.as_user("guest").create_token(), state(library)
    guide, _, chunk = owned["node_id"]
    values = {"query": "gates", "user_id": "default", "text": "x", "title": "x"}
    ids = {"chunk_id": chunk, "node_id": chunk, "source_id": guide, "document_id": guide}
    tools = rpc(client, token, "tools/list").json()["result"]["tools"]
    assert len(tools) == 10

    for tool in tools:
        properties = tool["inputSchema"]["properties"]
        for action in re.findall(
            r'"(\w+)"', str(json.dumps(properties.get("action", {}).get("enum")))
        ) or [None]:
            for known in (values, values | ids | {"doc_ids": [guide]}):
                known = known | {"action": action}
                arguments = {name: value for name, value in known.items() if name in properties}
                reply = rpc(client, token, "tools/call", name=tool["name"], arguments=arguments)
                assert reply.is_success
                assert SECRET not in reply.text.lower(), (tool["name"], action)
    assert state(library) == before
    own = rpc(client, library.create_token(), "tools/call", name="list_sources", arguments={})
    assert SECRET in own.text


def test_a_read_only_token_reads_and_asks_and_changes_nothing(client, library, owned):
    token, before = library.create_token(read_only=True), state(library)

    for method, path, _, request in calls(client, owned):
        assert client.request(method, path, headers=bearer(token), **request).status_code < 500
    edit = {"node_id": owned["node_id"][2], "text": "Defaced."}

    assert rpc(client, token, "tools/call", name="edit_node", arguments=edit).json()["result"][
        "isError"
    ]
    assert state(library) == before
    client.headers.update(bearer(token))
    assert SECRET in client.get(f"/api/documents/{owned['doc_id'][0]}").text
    assert client.delete(f"/api/library/{owned['doc_id'][0]}").json()["code"] == "read_only"
    for private in ("/api/annotations", "/api/annotations/export"):
        assert client.get(private).json()["code"] == "read_only"
    assert [each["title"] for each in client.get("/api/conversations").json()] == ["x"]


def test_no_request_can_name_a_file_on_the_server(client, library, folder):
    (path := folder / "private.md").write_text(SECRET)
    client.headers.update(bearer(token := library.create_token()))

    for url in (str(path), path.as_uri()):
        assert client.post("/api/sources/url", json={"url": url}).status_code == 400
        reply = rpc(client, token, "tools/call", name="add_source", arguments={"url": url})
        assert reply.json()["result"]["isError"]
    assert library.documents() == []
