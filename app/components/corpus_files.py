"""The slow work on a corpus's files, with a progress bar, kept until one of them changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

import fairtone
from components.common import plain
from components.progress import progress_bar
from fairtone.corpus.check import Check
from fairtone.corpus.manifest import Corpus, files_stamp
from fairtone.corpus.statistics import Survey, survey_corpus, with_estimates

_MAX_LISTED = 10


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


def listed(messages: Sequence[str]) -> str:
    """Return Markdown for the first few messages."""
    lines = [plain(message) for message in messages[:_MAX_LISTED]]
    if len(messages) > _MAX_LISTED:
        lines.append(f"… and {len(messages) - _MAX_LISTED:,} more.")
    return "\n\n".join(lines)


# Streamlit would replay a progress bar drawn in a cached function, so this holds only the place.
@st.cache_resource(max_entries=8, show_spinner=False)
def _findings(stamp: int) -> Findings:
    return Findings()
