"""The stored probes, and the corpora that were probed in this session."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import streamlit as st

from components.common import show_errors
from components.corpus_picker import pick_corpus
from components.progress import Item, progress_bar
from components.studies import stored_probes
from fairtone.corpus import Corpus, files_stamp
from fairtone.frontends import LABELS
from fairtone.report.cultures import OWN_CONFOUNDS
from fairtone.studies.probes import ALL_TASKS, StoredCorpus

ABX_KEY, PITCH_KEY = "cultures_abx_corpus", "cultures_pitch_corpus"
_MAX_OWN = 16


def probed_corpora() -> dict[str, StoredCorpus]:
    stored = {f"Stored: {name}": corpus for name, corpus in stored_probes().corpora.items()}
    return stored | {title: corpus for title, (_, corpus) in _own().items()}


def offer_abx(matched: bool) -> None:
    """Let people run every ABX task that a corpus of theirs allows, in the chosen setting."""
    st.caption(
        "ABX needs one syllable a clip, and the columns initial, final and tone: m, a and 3 for "
        "ma3. Add a corpus on the Corpora page. A thousand clips take under a minute. "
        "The result lasts until you reload, so download what you want to keep."
    )
    chosen = pick_corpus("cultures_abx_own")
    if chosen and st.button("Run ABX", type="primary"):
        # Torch loads here, so that the stored results open without it.
        from fairtone.studies.probes import run_abx

        title, corpus, earlier = _earlier(*chosen)
        with show_errors():
            runs = run_abx(corpus, ALL_TASKS, list(LABELS), matched=matched, progress=_progress)
            runs += [run for run in earlier.runs if run.matched != matched]
            _keep(title, corpus, replace(earlier, runs=runs), ABX_KEY)


def offer_pitch() -> None:
    st.caption("Clips without notes or a pitch track get the bundled model's pitch.")
    chosen = pick_corpus("cultures_pitch_own")
    if chosen and st.button("Measure its pitch", type="primary"):
        from fairtone.studies.probes import survey_pitch, voiced_seconds

        title, corpus, earlier = _earlier(*chosen)
        with show_errors():
            survey = survey_pitch(corpus, _progress)
            pitch = {by: voiced_seconds(corpus, [by], survey) for by in corpus.groupings}
            pitch["nothing"] = voiced_seconds(corpus, [], survey)
            _keep(title, corpus, replace(earlier, pitch=pitch), PITCH_KEY)


def pick_probed(titles: list[str], key: str) -> str:
    if title := st.session_state.pop(f"{key}_new", None):
        st.session_state[key] = title
    return st.selectbox("Result", titles, key=key, persist_state="session")


def _earlier(name: str, corpus: Corpus) -> tuple[str, Corpus, StoredCorpus]:
    """Return what was measured on these same files, which a new measurement adds to."""
    title = f"Yours: {name}"
    stamp, earlier = _own().get(title, (None, None))
    if earlier is None or stamp != _stamp(corpus):
        earlier = StoredCorpus("", OWN_CONFOUNDS, {}, [])
    return title, corpus, earlier


def _keep(title: str, corpus: Corpus, probed: StoredCorpus, key: str) -> None:
    own = _own()
    own.pop(title, None)
    own[title] = _stamp(corpus), probed
    if len(own) > _MAX_OWN:
        del own[next(iter(own))]
    st.session_state[f"{key}_new"] = title
    st.rerun()


def _progress(items: Sequence[Item], action: str) -> Iterator[Item]:
    return progress_bar(action)(items)


def _stamp(corpus: Corpus) -> int:
    return files_stamp([corpus.manifest, *corpus.files])


def _own() -> dict[str, tuple[int, StoredCorpus]]:
    return st.session_state.setdefault("cultures_own", {})
