import threading

from support.pdfs import FILLER, build_pdf, write_pdf
from support.providers import ProviderServer
from support.scans import printed, scan, scanned_pdf, write_scan
from support.serving import eventually
from support.trees import found, passage

from treeshelf import Library

WALRUS = "A walrus blocked the landing stage for most of the morning."


def test_only_the_scanned_page_is_read_by_ocr(library, folder):
    mixed = build_pdf([FILLER])
    mixed.insert_pdf(scanned_pdf(scan(printed(WALRUS))))
    mixed.new_page()
    mixed.save(path := folder / "log.pdf")

    (document,) = library.add(path, ocr=False)
    assert document.metadata["warnings"] == [
        "OCR was off, and page 2 would need it. Add the file with OCR.",
        "No text was found on page 3.",
    ]

    (document,) = library.add(path)
    assert (document.status, document.metadata["classification"]) == ("ready", "mixed")
    assert document.metadata["warnings"] == ["No text was found on page 3."]
    assert [page.ocr_used for page in library.pages(document.id)] == [False, True, False]
    read = library.page(document.id, 2)
    assert read.ocr_method in ("rapidocr", "tesseract")
    assert read.confidence > 0.8
    assert read.ocr_seconds > 0
    assert library.search("walrus", mode="text")[0].page_num == 2


def test_forced_ocr_keeps_edits_and_can_be_taken_back(library, folder):
    (document,) = library.add(write_pdf(folder / "log.pdf", [WALRUS, "The ferry left at noon."]))
    library.edit(passage(library, document.id, "walrus").chunk_id, text="A seal lay on the stage.")

    library.wait(library.reimport(document.id, ocr_pages=[1]).job_id)
    assert [page.ocr_used for page in library.pages(document.id)] == [True, False]
    assert library.text(document.id, 1) == "A seal lay on the stage."
    assert library.submit(folder / "log.pdf").stage == "done"

    library.wait(library.reimport(document.id, force_ocr=False).job_id)
    assert [page.ocr_used for page in library.pages(document.id)] == [False, False]
    assert library.conflicts(document.id) == []


def test_a_scan_gives_way_to_other_files_and_resumes_by_page(monkeypatch, tmp_path, folder):
    monkeypatch.setenv("TREESHELF_WORKERS", "1")
    path = write_scan(folder / "long.pdf", *(f"{WALRUS} Entry {n}." for n in range(4)))
    (folder / "note.md").write_text("Kingfishers dive.")
    options = {"embed": False, "ocr_engine": "vision_llm"}
    pages_allowed = threading.Semaphore(0)  # the engine reads a page only when the test says so

    with ProviderServer() as provider:
        provider.use(monkeypatch, vision_model="venice")
        provider.model = lambda _call: pages_allowed.acquire(timeout=60) and WALRUS
        with Library(tmp_path / "shelf") as library:
            job_id = library.submit(path, **options).job_id
            eventually(lambda: provider.posts)
            note = library.submit(folder / "note.md", embed=False)
            pages_allowed.release()
            assert library.wait(note.job_id).files[0].status == "ready"
            eventually(lambda: library.job(job_id).done == 1)

        pages_allowed.release(10)
        with Library(tmp_path / "shelf") as library:
            resumed = library.submit(path, **options)
            assert (resumed.stage, resumed.total) == ("ocr", 4)
            assert resumed.done >= 1
            assert library.wait(resumed.job_id).files[0].status == "ready"
            assert all(page.ocr_used for page in library.pages(resumed.files[0].id))


def test_a_scan_that_no_engine_can_read_says_why_and_is_tried_again(library, folder):
    path = write_scan(folder / "scan.pdf", WALRUS)

    (document,) = library.add(path, ocr_engine="tesseract", ocr_language="zzz")
    assert document.status == "failed"
    assert "OCR failed" in document.error

    (document,) = library.add(path, ocr_engine="rapidocr", ocr_language="eng")
    assert (document.status, document.metadata["classification"]) == ("ready", "scanned")
    assert len(found(library, "walrus")) == 1
