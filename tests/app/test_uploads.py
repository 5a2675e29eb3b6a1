"""Uploads replace no other, and are bounded."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from fairtone import Audio, limits
from fairtone.io.audio import encode_audio
from pages import open_page, words
from user_files import workbook

RECORDINGS = """
import streamlit as st
from components.recordings import pick_recording, pick_reference
recording = pick_recording()
st.text(f"{recording.audio.duration_s:g} s, {len(pick_reference(recording) or [])} notes")
"""


@pytest.fixture
def browser(monkeypatch):
    """Open a script in a new session. Sessions share caches, as those of one server do."""
    return lambda script: AppTest.from_string(script, default_timeout=60).run()


def sing(page, name, duration_s):
    audio = Audio(np.zeros(duration_s * 16_000, np.float32), 16_000)
    page.file_uploader[0].upload(name, encode_audio(audio)).run()


def test_recordings_of_one_name_keep_their_own_references(browser):
    first, second = browser(RECORDINGS), browser(RECORDINGS)
    sing(first, "take.wav", 3)
    first.file_uploader[1].upload("take.txt", b"0 1 57\n1 2 59\n2 3 60\n").run()
    sing(second, "take.wav", 2)
    assert second.text[0].value == "2 s, 0 notes"
    assert second.selectbox[0].options[:2] == ["take.wav", "take (2).wav"]
    assert second.selectbox[0].select("take.wav").run().text[0].value == "3 s, 3 notes"


def test_a_workbook_that_is_uploaded_again_gives_its_new_figures():
    for group in "007", "alto":
        page = open_page("audit")
        data = workbook(Scores=[["gender", "f1"], [group, 0.25], ["other", 0.75]])
        page.sidebar.file_uploader[0].upload("results.xlsx", data).run()
        assert f"f1 is lowest for {group}: 25.0%" in words(page.run().main.markdown)


def test_the_app_holds_a_bounded_length_of_recordings(browser, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD_S", 5)
    page = browser(RECORDINGS)
    for name, duration_s in (("a.wav", 3), ("a.wav", 3), ("b.wav", 2)):
        sing(page, name, duration_s)
        assert not page.error
    sing(page, "c.wav", 1)
    assert "Remove the others first" in page.error[0].value
    assert page.selectbox[0].options[:2] == ["a.wav", "b.wav"]
    assert "c.wav" not in page.selectbox[0].options
