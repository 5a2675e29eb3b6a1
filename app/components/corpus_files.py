"""The slow work on a corpus's files, with a progress bar, kept until one of them changes."""

from dataclasses import dataclass

import streamlit as st

import fairtone
from components.progress import progress_bar
from fairtone.corpus import Check, Corpus, Survey, files_stamp, survey_corpus, with_estimates


@dataclass
class Findings:
    """What is known so far about one state of a corpus's files."""

    survey: Survey | None = None
    estimated: Survey | None = None
    check: Check | None = None

    def read(self, corpus: Corpus) -> Survey:
        self.survey = self.survey or survey_corpus(corpus, progress_bar("Reading clip"))
        return self.survey

    def estimate(self, corpus: Corpus) -> Survey:
        self.estimated = self.estimated or with_estimates(
            corpus, self.read(corpus), fairtone.transcribe, progress_bar("Transcribing clip")
        )
        return self.estimated


def findings_for(corpus: Corpus) -> Findings:
    # The manifest is part of the key, since its rows say which labels belong to which clip.
    return _findings(files_stamp([corpus.manifest, *corpus.files]))


# Streamlit would replay a progress bar drawn in a cached function, so this holds only the place.
@st.cache_resource(max_entries=8, show_spinner=False)
def _findings(stamp: int) -> Findings:
    return Findings()
