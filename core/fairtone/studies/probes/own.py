"""The probes of the user's own corpora. Each runs as a job, and its result is kept on disk."""

import shlex
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from fairtone.corpus.manifest import read_manifest
from fairtone.errors import InputError
from fairtone.frontends import LABELS
from fairtone.io.files import new_folder, read_record, remove_folder, write_record
from fairtone.io.folders import home
from fairtone.io.runs import Run
from fairtone.jobs.control import create_job
from fairtone.jobs.job import Job
from fairtone.studies.probes.abx import ALL_TASKS
from fairtone.studies.probes.stored import (
    FORMAT_VERSION,
    StoredCorpus,
    StoredProbes,
    read_probes,
    write_probes,
)

ABX, PITCH_SURVEY = "abx", "pitch-survey"
_CORPUS, _RECORD = "corpus", "corpus.json"


def create_probe(
    kind: str, name: str, manifest: Path, *, matched: bool = False
) -> tuple[Job, BinaryIO]:
    words = (
        ["abx", "--on", "tone", *["--matched"] * matched] if kind == ABX else ["probe", "deficit"]
    )
    command = shlex.join(["fairtone", *words, str(manifest)])
    settings = {"manifest": str(manifest.absolute()), "matched": matched}
    return create_job(_probe, command, [settings], kind=kind, subject=name)


def own_probes() -> dict[str, Path]:
    """Return the folder of each probed corpus by its name, from the oldest."""
    found = {}
    for folder in sorted(_folder().glob("[!.]*/")):
        with suppress(InputError):
            found[read_record(folder / _RECORD, FORMAT_VERSION)["name"]] = folder
    return found


def read_own_probe(folder: Path) -> StoredCorpus:
    return read_probes(folder).corpora[_CORPUS]


def _probe(run: Run) -> str:
    # Torch loads here, so that the stored results open without it.
    from fairtone.studies.probes.syllables import run_abx
    from fairtone.studies.probes.voices import survey_pitch, voiced_seconds

    record = run.record
    name, matched = record["subject"], record["matched"]
    corpus = read_manifest(record["manifest"])
    stamp = sum(path.stat().st_mtime_ns for path in (corpus.manifest, *corpus.files))
    if record["experiment"] == ABX:
        runs = run_abx(corpus, ALL_TASKS, list(LABELS), matched=matched)
        earlier = _earlier(name, stamp)
        probed = replace(earlier, runs=runs + [r for r in earlier.runs if r.matched != matched])
    else:
        survey = survey_pitch(corpus)
        pitch = {by: voiced_seconds(corpus, [by], survey) for by in corpus.groupings}
        pitch["nothing"] = voiced_seconds(corpus, [], survey)
        probed = replace(_earlier(name, stamp), pitch=pitch)
    replaced = own_probes().get(name)
    with new_folder(_folder() / str(time.time_ns())) as staging:
        write_probes(staging, StoredProbes({_CORPUS: probed}, [], ""), is_private=True)
        write_record(staging / _RECORD, FORMAT_VERSION, {"name": name, "stamp": stamp})
    if replaced:
        remove_folder(replaced)
    return name


def _earlier(name: str, stamp: int) -> StoredCorpus:
    """Return what was measured on these same files, which a new measurement adds to."""
    folder = own_probes().get(name)
    if folder and read_record(folder / _RECORD, FORMAT_VERSION)["stamp"] == stamp:
        return read_own_probe(folder)
    return StoredCorpus("", "", {}, [])


def _folder() -> Path:
    return home() / "probes"
