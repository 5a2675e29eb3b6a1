"""Uploaded corpora and audits belong to one browser, and outlast a reload."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import fairtone
from fairtone.auditing.store import read_result, save_result, saved_folders
from fairtone.corpus import library
from fairtone.corpus.manifest import read_manifest
from fairtone.io.folders import bundled
from fairtone.io.notes.files import read_notes
from pages import labelled, open_page, run_audit, show_view

ANN, BOB = "a" * 32, "b" * 32
DEMO = bundled("assets") / "demo"


@pytest.fixture
def browser(work_at_once):
    """Open a page in a new session, as the browser that holds a cookie does on each reload."""
    return lambda cookie, view="corpora": open_page(view, cookie)


def corpora_of(page):
    return labelled(page.selectbox, "Corpus").options[1:]


def own_audits(page):
    return [
        title
        for title in page.selectbox(key="audit_shown").options
        if not title.startswith(("Stored", "Example"))
    ]


def upload_demo(page, folder, name="choir"):
    archive = shutil.make_archive(folder / name, "zip", DEMO)
    labelled(page.file_uploader, "Zip").upload(f"{name}.zip", (folder / archive).read_bytes())
    labelled(page.run().button, "Add zip").click().run()


def audit_notes(page, count):
    """Audit the reference notes of some of the demo's test clips."""
    files = sorted((DEMO / "notes").glob("*1_1.csv"))[:count]
    page.file_uploader[0].set_value([(f.name, f.read_bytes(), "text/csv") for f in files])
    run_audit(page.run())


def test_an_upload_and_its_split_are_private_until_shared(browser, tmp_path):
    ann = browser(ANN)
    upload_demo(ann, tmp_path)
    labelled(ann.button, "Split").click().run()
    assert corpora_of(browser(ANN)) == ["choir", "choir, split"]
    for view in "corpora", "audit", "train":
        assert corpora_of(browser(BOB, view)) == []
    assert corpora_of(show_view(browser(BOB, "cultures"), "cultures", "Tones")) == []
    assert labelled(browser(BOB, "train").multiselect, "Further").options == [library.DEMO_NAME]

    labelled(ann.selectbox, "Corpus").select("choir").run()
    labelled(ann.button, "Share").click().run()
    bob = browser(BOB)
    assert corpora_of(bob) == ["choir"]
    labelled(bob.selectbox, "Corpus").select("choir").run()
    labelled(bob.button, "Remove choir").click().run()
    assert "Another browser" in bob.error[0].value and "split" not in bob.error[0].value


def test_uploads_of_one_name_are_both_kept_and_lost_cookies_lose_nothing(
    browser, tmp_path, monkeypatch
):
    for cookie in ANN, BOB:
        upload_demo(browser(cookie), tmp_path)
    audit_notes(browser(ANN, "audit"), 7)
    stranger = browser("c" * 32)
    assert corpora_of(stranger) == []
    assert any("--show-private" in caption.value for caption in stranger.caption)
    monkeypatch.setenv(library.SHOW_PRIVATE_VARIABLE, "1")
    assert corpora_of(stranger.run()) == ["choir", "choir (2)"]
    assert len(own_audits(stranger.switch_page("views/audit/audit.py").run())) == 1


def test_an_upload_that_the_first_release_stored_is_still_everyones(browser, home):
    shutil.copytree(DEMO, home / "corpora" / "0a1b2c" / "files")
    record = {"format_version": 1, "name": "old", "manifest": "files/manifest.csv"}
    (home / "corpora" / "0a1b2c" / "corpus.json").write_text(json.dumps(record))
    page = browser(BOB)
    labelled(page.selectbox, "Corpus").select("old").run()
    assert page.get("plotly_chart") and not page.error


def test_audits_outlast_a_reload_and_other_scores_replace_none(browser):
    page = browser(ANN, "audit")
    for count in 7, 5, 7:
        audit_notes(page, count)
    assert own_audits(browser(BOB, "audit")) == []
    page = browser(ANN, "audit")
    assert [title.split(" on ")[0] for title in own_audits(page)] == ["My system", "My system (2)"]
    show_view(page, "audit", "Transcriptions")
    assert len(page.run().get("plotly_chart")) == 2
    labelled(page.button, "Remove this audit").click().run()
    assert len(own_audits(page)) == 1


def test_after_a_reload_the_form_offers_the_corpus_of_the_shown_audit(browser, tmp_path):
    page = browser(ANN)
    upload_demo(page, tmp_path)
    audit_notes(page.switch_page("views/audit/audit.py").run(), 5)
    assert browser(ANN, "audit").selectbox(key="audit_corpus").value == "choir"


def test_an_audit_outlasts_its_corpus_and_a_damaged_one_hides_no_other(browser, tmp_path, home):
    page = browser(ANN)
    upload_demo(page, tmp_path)
    for count in 5, 7:
        audit_notes(page.switch_page("views/audit/audit.py").run(), count)
    library.remove_corpus("choir")
    damaged = shutil.copytree(folder := saved_folders(None)[0], folder.with_name("audit-0"))
    (damaged / "clips.csv").unlink()
    page = browser(ANN, "audit")
    assert len(own_audits(page)) == 2 and len(page.dataframe) == 2
    assert "is damaged" in page.warning[-1].value
    for tab in "Transcriptions", "Pitch":
        message = show_view(page, "audit", tab).error[0].value
        assert "Its scores still hold" in message
        assert "manifest" not in message and "Run the audit" not in message


def test_a_saved_audit_is_the_one_that_ran(tmp_path):
    corpus = read_manifest(DEMO)
    corpus.rows["speaker"] = ["007", "NA"] * 7
    for clip in corpus.clips:
        if "alto" not in clip.name:
            notes = read_notes(clip.notes)[: 0 if "bass" in clip.name else -2]
            notes.save(tmp_path / "few" / clip.notes.name)

    audit = fairtone.audit(tmp_path / "few", corpus, split="all")
    save_result(audit, "ann")
    [back] = map(read_result, saved_folders("ann"))
    pd.testing.assert_frame_equal(back.clips, audit.clips, check_dtype=False, rtol=1e-12)
    assert (back.origin, back.origin.unanswered_clips) == (audit.origin, 2)
    assert back.estimates.keys() == audit.estimates.keys()
    for name, estimate in audit.estimates.items():
        notes = back.estimates[name].notes
        np.testing.assert_allclose(notes.to_dataframe(), estimate.notes.to_dataframe())
