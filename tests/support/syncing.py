"""Short ways to sync a library, and to look at its shelves."""

import httpx2


def synced(library, source_id=None):
    """The finished job."""
    return library.wait((library.refresh(source_id) if source_id else library.sync()).job_id)


def shelves(library):
    return {document.library_path: document for document in library.documents()}


def paths(library):
    return sorted(document.library_path for document in library.documents())


def consent(url):
    """What the browser shows at the end of a Google sign-in."""
    return httpx2.get(url, follow_redirects=True).text
