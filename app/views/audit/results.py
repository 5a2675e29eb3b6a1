"""The audits on offer: the saved ones, those of training runs, and the bundled ones."""

from collections.abc import Sequence

import streamlit as st

from components.corpus_picker import open_manifest
from fairtone.auditing import (
    Result,
    audited_corpus,
    bundled_cases,
    bundled_results,
    comparable_audits,
    with_baselines,
)
from fairtone.corpus import Corpus
from views.audit import saved
from views.audit.opening import RUNS_KEY


def all_audits() -> list[Result]:
    return list(audits_by_title().values())


def grouped(audit: Result, by: Sequence[str]) -> Result:
    """Keep what has been computed, for as long as the audits and the grouping stay."""
    audits = all_audits()
    # The entry holds the audits, so no other object can come to have their ids.
    return _grouped(id(audit), tuple(map(id, audits)), tuple(by), audit, audits)[0]


def corpus_of(result: Result) -> Corpus:
    return audited_corpus(result, open_manifest)


def audits_by_title() -> dict[str, Result]:
    """The saved ones come first, so that it opens on its newest."""
    return {**saved.audits(), **st.session_state.get(RUNS_KEY, {}), **_stored()}


@st.cache_resource(max_entries=16, show_spinner=False)
def _grouped(
    audit_id: int, ids: object, by: tuple[str, ...], _audit: Result, _audits: list[Result]
) -> tuple[Result, object]:
    baselines, _ = comparable_audits(_audit, _audits)
    return with_baselines(_audit.regrouped(by), baselines), _audits


@st.cache_resource(max_entries=1, show_spinner=False)
def _stored() -> dict[str, Result]:
    cases = {f"Stored: {case.title}, {_steps(case)}": case for case in bundled_cases()}
    return cases | {f"Stored: {result.title}": result for result in bundled_results()}


def _steps(case: Result) -> str:
    return " and ".join(["why"] * bool(case.explanation) + ["fix"] * bool(case.repair))
