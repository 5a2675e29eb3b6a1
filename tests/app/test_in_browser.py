"""The main job, as a person does it."""

import re
import shutil
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import fairtone
from browser import CHROMIUM, app_server, chromium, new_page, press, upload, wait_until_idle
from fairtone.io.audio import encode_audio
from fairtone.io.folders import bundled
from fairtone.io.notes.files import read_notes
from signals import TUNE, encoded, melody

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium, or FAIRTONE_CHROMIUM")


@pytest.fixture(scope="module")
def served_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def no_earlier_uploads(served_home):
    shutil.rmtree(served_home / "kept", ignore_errors=True)


@pytest.fixture(scope="module")
def open_page(served_home):
    fake_microphone = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
    with app_server(served_home) as url, chromium(*fake_microphone) as browser:

        def open_page(path=""):
            for earlier in browser.contexts:
                earlier.close()
            page = new_page(browser, height=1000)
            page.requested = []
            page.on("request", lambda request: page.requested.append(request.url))
            page.goto(f"{url}/{path}")
            expect(page.locator(".js-plotly-plot").first).to_be_visible()
            wait_until_idle(page)
            return page

        yield open_page


def test_a_narrow_window_shows_every_page_and_whole_controls(open_page):
    page = open_page("cultures?cultures_tab=Without+training")
    page.set_viewport_size({"width": 900, "height": 1000})
    page.wait_for_timeout(500)
    expect(page.get_by_role("link", name="Train")).to_be_in_viewport(ratio=1)
    is_cut = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
    assert page.get_by_role("combobox").evaluate_all(is_cut) == 0


def test_an_upload_goes_through_the_front_ends_and_comes_back_as_midi(open_page, tmp_path):
    phone = tmp_path / "my *take* :smile:.m4a"
    phone.write_bytes(
        encoded(melody(TUNE, 3, rate_hz=44_100).samples[None], "ipod", "aac", 44_100)
    )
    (broken := tmp_path / "broken.wav").write_text("not audio")
    page = open_page()
    upload(page, "Upload recordings", broken, phone)
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("broken.wav is not audio")
    expect(page.get_by_test_id("stMain")).to_contain_text("my *take*")

    page.get_by_role("link", name="Transcribe").click()
    expect(page.get_by_test_id("stMain")).to_contain_text("3 notes in 3.0 s, from A3 to E4")
    wait_until_idle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download MIDI").click()
    download.value.save_as(midi := tmp_path / "notes.mid")
    assert list(read_notes(midi).pitch_midi) == [57, 60, 64]
    np.testing.assert_allclose(
        read_notes(midi).onset_s, fairtone.transcribe(phone).onset_s, atol=0.001
    )

    (reference := tmp_path / "ref.csv").write_text("onset_s;offset_s;pitch_midi\n0,3;0,8;57\n")
    upload(page, "Reference notes", reference)
    expect(page.get_by_test_id("stMain")).to_contain_text(
        "1 of 1 reference notes are wholly correct; 2"
    )
    page.reload()
    expect(page.get_by_test_id("stMain")).to_contain_text("1 of 1 reference notes")
    expect(page.get_by_test_id("stException")).to_have_count(0)


def test_an_uploaded_corpus_outlasts_a_reload_and_is_in_every_browser(open_page, tmp_path):
    def corpora(page):
        wait_until_idle(page)
        page.get_by_role("combobox", name="Corpus").click()
        expect(page.get_by_role("option").first).to_be_visible()
        return page.get_by_role("option").all_inner_texts()

    page = open_page("corpora")
    page.get_by_text("Add a corpus").click()
    page.get_by_role("tab", name="Zip").click()
    archive = shutil.make_archive(tmp_path / "*choir*", "zip", bundled("assets") / "demo")
    upload(page, "Zip file", archive)
    page.get_by_role("button", name="Add zip").click()
    expect(page.get_by_test_id("stToast")).to_contain_text("Added *choir*")
    page.reload()
    expect(page.locator(".js-plotly-plot")).to_be_visible()
    assert corpora(page) == ["Demo (synthetic)", "*choir*"]
    assert corpora(open_page("corpora")) == ["Demo (synthetic)", "*choir*"]


def test_a_recording_from_the_microphone_outlasts_a_reload(open_page):
    page = open_page("transcribe")
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.get_by_test_id("stAudioInputWaveformTimeCode")).not_to_have_text("00:00")
    page.get_by_role("button", name="Stop recording").click()
    expect(page.get_by_test_id("stMain")).to_contain_text("Microphone:")
    page.reload()
    expect(page.get_by_test_id("stMain")).to_contain_text("Microphone:")
    press(page, "Remove my recordings")
    expect(page.get_by_test_id("stMain")).to_contain_text("Synthetic baritone")


def test_a_view_can_be_bookmarked_and_asks_no_other_host_for_anything(open_page):
    page = open_page()
    press(page, "Filters", "tab")
    press(page, "Allocation", "radio")
    for label, hz in ("Band from (Hz)", "85"), ("to (Hz)", "255"):
        wait_until_idle(page)
        page.get_by_role("spinbutton", name=label, exact=True).fill(hz)
        page.keyboard.press("Enter")
    expect(page.get_by_test_id("stMain")).to_contain_text(band := re.compile(r"85\D+255 Hz"))
    wait_until_idle(page)
    page = open_page(f"?{urlsplit(page.url).query}")
    expect(page.get_by_role("radio", name="Allocation")).to_be_checked()
    expect(page.get_by_test_id("stMain")).to_contain_text(band)
    hosts = {urlsplit(url).hostname for url in page.requested if url.startswith("http")}
    assert hosts == {"localhost"}


def test_a_threshold_keeps_the_zoom(open_page):
    page = open_page("transcribe")
    plot, shown_s = page.locator(".js-plotly-plot").first, "plot => plot._fullLayout.xaxis.range"
    whole_s, box = plot.evaluate(shown_s), plot.locator(".nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 200, steps=5)
    page.mouse.up()
    expect(page.get_by_role("button", name="Zoom out")).to_be_visible()
    wait_until_idle(page)
    page.wait_for_timeout(500)
    assert (zoomed_s := plot.evaluate(shown_s)) != whole_s
    finding = page.get_by_test_id("stMain").get_by_text(re.compile(r"\d+ notes in"))
    before = finding.inner_text()
    page.get_by_role("slider", name="Onset threshold").press("End")
    expect(finding).not_to_have_text(before)
    wait_until_idle(page)
    page.wait_for_timeout(500)
    assert plot.evaluate(shown_s) == zoomed_s
    press(page, "Zoom out")
    page.wait_for_function(
        "end => document.querySelector('.js-plotly-plot')?._fullLayout?.xaxis.range[1] == end",
        arg=whole_s[1],
    )


def test_a_file_that_the_browser_turns_down_is_still_named(open_page, tmp_path):
    (take := tmp_path / "take.wav").write_bytes(encode_audio(melody(TUNE, 3)))
    with (huge := tmp_path / "huge.wav").open("wb") as file:
        file.truncate(2**30 + 1)
    page = open_page("transcribe")
    upload(page, "Upload recordings", huge, take)
    expect(page.get_by_test_id("stMain")).to_contain_text("3 notes in 3.0 s")
    wait_until_idle(page)
    expect(page.get_by_test_id("stSidebar")).to_contain_text("huge.wav")
