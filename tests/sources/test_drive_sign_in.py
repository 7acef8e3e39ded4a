"""Signing in to Google Drive, and Drive over HTTP and at the command line."""

import json
import os
import webbrowser
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from support.drive_accounts import ROBOT, USER
from support.serving import eventually
from support.syncing import consent, paths, synced
from support.trees import found

from treeshelf import InvalidRequestError, Library, SourceError


def test_without_a_client_the_status_says_what_to_do(client):
    assert client.get("/api/drive").json()["state"] == "unconfigured"
    assert "drive.client_file" in client.post("/api/drive/sign-in").json()["detail"]
    assert client.get("/api/drive/files").json()["code"] == "drive_sign_in"


def test_the_web_apps_way_from_sign_in_to_sign_out(drive, library, client):
    drive.put("a.md", "Alder.", drive.folder("Team"))
    assert client.get("/api/drive").json()["state"] == "signed_out"

    url = client.post("/api/drive/sign-in").json()["url"]
    (listener,) = parse_qs(urlsplit(url).query)["redirect_uri"]
    assert httpx2.get(f"{listener}favicon.ico").status_code == 404
    assert httpx2.get(f"{listener}?code=1&state=other").status_code == 404
    assert client.get("/api/drive").json()["state"] == "signing_in"
    assert "is signed in" in consent(url)
    eventually(lambda: client.get("/api/drive").json()["account"] == USER)

    (team,) = client.get("/api/drive/files", params={"folder_id": "root"}).json()
    library.wait(client.post("/api/drive/import", json={"ids": [team["id"]]}).json()["job_id"])
    assert client.get("/api/drive/files?user_id=guest").json()["code"] == "drive_sign_in"
    assert client.delete("/api/drive/sign-in").status_code == 204
    assert client.get("/api/drive").json()["state"] == "signed_out"
    assert found(library, "alder") == ["Alder."]


def test_only_the_owner_can_read_the_token_and_no_backup_has_it(drive, library, tmp_path):
    consent(library.drive_sign_in())
    library.backup(tmp_path / "backup")
    (token,) = drive.accounts.refresh_tokens

    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    (holder,) = [path for path in files if token.encode() in path.read_bytes()]

    assert holder.parent == Path(library.location, "drive")
    if os.name == "posix":
        assert (holder.stat().st_mode & 0o777, holder.parent.stat().st_mode & 0o777) == (
            0o600,
            0o700,
        )
    with Library(library.location) as reopened:
        assert reopened.drive_files("root") == []


@pytest.mark.parametrize("answer", ["deny", "untick"])
def test_a_sign_in_that_is_not_allowed(drive, library, answer):
    drive.accounts.answer = answer

    assert "not allowed to read your Drive" in consent(library.drive_sign_in())

    eventually(lambda: library.drive_status().state == "signed_out")
    assert "not allowed" in library.drive_status().detail


def test_an_expired_sign_in_asks_for_a_new_one_and_deletes_nothing(drive, library):
    note = drive.put("a.md", "Alder.", team := drive.folder("Team"))
    consent(library.drive_sign_in())
    library.wait(library.drive_import(team).job_id)
    drive.accounts.access_tokens.clear()
    assert synced(library).notices == []  # an access token is just renewed

    drive.accounts.revoke()
    drive.write(note, "Birch.")
    (notice,) = synced(library).notices

    assert "Sign in again" in notice
    assert (library.drive_status().state, library.source_folders()[0].state) == (
        "expired",
        "failed",
    )
    assert found(library, "alder") == ["Alder."]
    consent(library.drive_sign_in())
    synced(library)
    assert found(library, "birch") == ["Birch."]


def test_a_service_account_syncs_on_an_interval(drive, library, tmp_path):
    key, team = drive.accounts.write_key(tmp_path / "key.json"), drive.folder("Team")
    library.drive_service_account(key, subject=USER)
    assert library.drive_status().account == USER
    library.drive_service_account(key)
    assert library.drive_status().account == ROBOT
    library.drive_import(team)

    library.configure(sync_minutes=0.01)
    library.start()
    for name in "ab":
        drive.put(f"{name}.md", "Text.", team)
        eventually(lambda name=name: f"Team/{name}.md" in paths(library))


def test_a_wrong_key_or_project_is_named_and_not_kept(drive, library, tmp_path):
    (tmp_path / "list.json").write_text("[1]")
    for name, cause in {
        "client": "no service",
        "none": "No such file",
        "list": "not the JSON",
    }.items():
        with pytest.raises(InvalidRequestError, match=cause):
            library.drive_service_account(tmp_path / f"{name}.json")
    key = drive.accounts.write_key(tmp_path / "client.json")
    with pytest.raises(InvalidRequestError, match="no desktop client"):
        library.drive_sign_in()
    drive.faults.append(("about", 403, "accessNotConfigured"))
    with pytest.raises(SourceError, match="Enable the Google Drive API"):
        library.drive_service_account(key)
    assert library.drive_status().state == "signed_out"


def test_the_commands(drive, treeshelf, monkeypatch):
    drive.put("a.md", "Alder.", team := drive.folder("Team"))
    monkeypatch.setattr(webbrowser, "open", consent)
    assert treeshelf("drive", "list")[0] == 1

    assert treeshelf("drive", "sign-in")[:2] == (0, f"Signed in as {USER}.\n")
    assert treeshelf("drive", "list", "root")[1].split()[3:] == [team, "folder", "Team"]
    link = f"https://drive.google.com/drive/u/0/folders/{team}?usp=sharing"
    assert treeshelf("drive", "add", link)[:2] == (0, "Imported 1 document (1 passage).\n")
    drive.incomplete.add(team)
    assert treeshelf("drive", "add", team)[0] == 1
    assert treeshelf("drive", "sign-out")[0] == 0

    assert json.loads(treeshelf("drive", "status", "--json")[1])["state"] == "signed_out"
    status, _, err = treeshelf("sync")
    assert (status, "treeshelf drive sign-in" in err) == (1, True)
    assert treeshelf("drive", "add", team)[0] == 1
