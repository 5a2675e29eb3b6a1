"""ABX on syllables: is X nearer to A, which shares its tone, or to B, which does not?

A and B are a minimal pair by one speaker. X is another syllable, so that a front-end must find
the contrast through a change of context. For tones, A is ma1, B is ma3 and X is ta1. A clip is
scored by the triples in which it is X.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from fairtone import frontends
from fairtone.corpus.manifest import Clip, Corpus
from fairtone.errors import SYNTHETIC, Caveat, InputError, noting, refuse_if_any, suggest
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import load_audio
from fairtone.io.progress import reporter
from fairtone.stats.grouping import read_grouping
from fairtone.studies.scores import Scores, column_table, these_voices
from fairtone.wording import counted

SYLLABLE_COLUMNS = ("initial", "final", "tone")
CONTRASTS = {"tone": "Tones", "final": "Vowels (finals)", "initial": "Consonants (initials)"}
TRIPLES_PER_CLIP = 8
MAX_SYLLABLE_S = 3.0
_SILENCE_DB = 40
_LEVEL_SAMPLES = SAMPLE_RATE_HZ // 100
ABX_METRIC = "ABX"
UNTRAINED = Caveat(
    "untrained",
    "ABX measures distances between features, and chance is 50%. LEAF and SincNet are untrained "
    "here, and a trained model may find what a distance misses. PCEN, in Mel + PCEN and the "
    "paper's LEAF, suppresses steady sound by design.",
)
UNNAMED_SPEAKER = "all clips"
"""Stands for the speaker of a corpus that names none."""


@dataclass(frozen=True)
class AbxTask:
    on: str
    """The part of the syllable in which A and B differ: its tone, final or initial."""
    across: bool = False
    """Whether X is said by another speaker than A and B."""

    def __post_init__(self) -> None:
        if self.on not in CONTRASTS:
            hint = suggest(self.on.lower(), CONTRASTS)
            raise InputError(f"ABX cannot be run on '{self.on}'. {hint}")

    @property
    def shared(self) -> str:
        """The part that A, B and X have in common."""
        return "initial" if self.on == "final" else "final"

    @property
    def varied(self) -> str:
        """The part in which X differs from both A and B."""
        return "initial" if self.on == "tone" else "tone"

    @property
    def title(self) -> str:
        return f"{CONTRASTS[self.on]} {'across speakers' if self.across else 'within a speaker'}"


ALL_TASKS = tuple(AbxTask(on, across) for across in (False, True) for on in CONTRASTS)


@dataclass(frozen=True, eq=False)
class AbxRun:
    """One ABX task on one corpus, answered by several front-ends."""

    task: AbxTask
    matched: bool
    clips: pd.DataFrame
    """A row a clip: its speaker, its attributes and the column that its triples share."""
    right: pd.DataFrame
    """For each clip and front-end, how many triples were answered rightly."""
    triples: np.ndarray
    """For each clip, the number of triples in which it is X."""
    is_synthetic: bool = False
    remarks: Sequence[str] = ()
    groupings: Sequence[str] = ("speaker",)
    """The columns of `clips` that are worth grouping by."""

    @property
    def speakers(self) -> int:
        return self.clips["speaker"][self.triples > 0].nunique()

    @property
    def names_speakers(self) -> bool:
        return bool((self.clips["speaker"] != UNNAMED_SPEAKER).any())

    @property
    def scores(self) -> pd.DataFrame:
        """Each clip's share of right answers, or NaN for a clip that is never X."""
        return self.right.div(np.where(self.triples, self.triples, np.nan), axis=0)

    def over_speakers(self, by: Sequence[str] = ("speaker",)) -> Scores:
        """Return scores whose intervals generalise to other voices, and are wide for a few."""
        return _scores(self, tuple(by), "speaker")

    def over_syllables(self, by: Sequence[str] = ("speaker",)) -> Scores:
        """Return scores whose intervals hold for these speakers alone."""
        # Syllables with one final serve as each other's A and B, so they are not independent.
        # No triple leaves such a set, which makes the set the unit.
        return _scores(self, tuple(by), self.task.shared)

    def by_group(self, by: Sequence[str]) -> Scores:
        """Return the scores over speakers, unless a group has one and stands for no others."""
        groups = self.over_speakers(by).first.group_estimates.values()
        has_intervals = all(group.low is not None for group in groups)
        people = read_grouping(self.clips, by, "speaker")
        # Where no speaker is named, any groups may be of different people.
        may_divide = people.divides_people or (not self.names_speakers and len(groups) > 1)
        if has_intervals or may_divide:
            return self.over_speakers(by)
        return self.over_syllables(by)


# A run is its own key, so a page that keeps its runs computes each result once.
@lru_cache(maxsize=64)
def _scores(run: AbxRun, by: tuple[str, ...], unit: str) -> Scores:
    table = column_table(run.clips, run.scores, by, unit)
    return Scores(table, ABX_METRIC, ", ".join(by), unit, list(_caveats(run, unit)))


def _caveats(run: AbxRun, unit: str) -> Iterator[Caveat]:
    remarks = list(run.remarks)
    if not run.names_speakers:
        remarks.append(
            "No speaker is named, so all clips are taken as one speaker's, and no gap is tested. "
            "Add a 'speaker' column."
        )
    yield from (Caveat("input", remark, is_serious=True) for remark in remarks)
    if run.is_synthetic:
        yield SYNTHETIC
    if unit != "speaker":
        yield these_voices(run.speakers)
    yield UNTRAINED
    yield Caveat("triples", f"The test has {counted(int(run.triples.sum()), 'triple')}.")
    if run.task.across:
        yield Caveat("across", "A triple counts for X's speaker, though A and B are another's.")
    if unused := int((run.triples == 0).sum()):
        text = f"The scores leave out {counted(unused, 'clip')} for which no triple was found."
        yield Caveat("unscored", text)


def run_abx(
    corpus: Corpus, tasks: Sequence[AbxTask], names: Sequence[str], *, matched: bool = False
) -> list[AbxRun]:
    """Put the same triples to each front-end, for those of ``tasks`` that the corpus allows."""
    # Torch loads here, so that stored results open without it.
    from fairtone.studies.probes.answers import answer, spectral_shapes

    banks = {name: frontends.create(name, matched=matched) for name in names}
    clips, syllables = _syllables(corpus)
    drawn = {task: draw_triples(syllables, task) for task in tasks}
    drawn = {task: triples for task, triples in drawn.items() if len(triples)}
    if not drawn:
        raise InputError(f"{corpus.manifest} {_why_no_triples(tasks[0], syllables)}")

    used = np.unique(np.concatenate(list(drawn.values())))
    sounds, problems = [], list[str]()
    for row in reporter().track(used.tolist(), "Reading clip"):
        with noting(problems):
            sounds.append(_sound(corpus.clips[row]))
    refuse_if_any(problems)
    right: dict[AbxTask, dict[str, np.ndarray]] = {task: {} for task in drawn}
    for name in reporter().track(list(banks), "Testing front-end"):
        shapes = spectral_shapes(banks[name], sounds)
        for task, triples in drawn.items():
            marks = answer(shapes, np.searchsorted(used, triples))
            right[task][name] = np.bincount(triples[:, 2], marks, len(clips))
    remarks = list(corpus.remarks)
    if unlabelled := len(clips) - len(syllables):
        remarks.append(
            "Left out for an empty speaker, initial, final or tone: "
            f"{counted(unlabelled, 'clip')}. For a syllable without an initial, write none."
        )
    return [
        AbxRun(
            task,
            matched,
            clips,
            pd.DataFrame(right[task]),
            np.bincount(triples[:, 2], minlength=len(clips)),
            corpus.is_synthetic,
            remarks,
            list(dict.fromkeys(["speaker", *corpus.groupings])),
        )
        for task, triples in drawn.items()
    ]


def abx_obstacle(corpus: Corpus) -> str | None:
    """Say why none of the tasks can run on a corpus, if that is so."""
    try:
        syllables = _syllables(corpus)[1]
    except InputError as error:
        return str(error)
    if any(len(draw_triples(syllables, task)) for task in ALL_TASKS):
        return None
    return f"{corpus.manifest} {_why_no_triples(ALL_TASKS[0], syllables)}"


def check_corpus(corpus: Corpus, by: Sequence[str]) -> None:
    """Refuse a corpus or a grouping that cannot work, before any audio is read."""
    clips = _syllables(corpus)[0]
    try:
        read_grouping(clips, by)
    except InputError as error:
        raise InputError(f"{corpus.manifest}: {error}") from error


def _syllables(corpus: Corpus) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return all the clips, and then those that have a speaker and a whole syllable."""
    clips = corpus.rows
    if missing := [name for name in SYLLABLE_COLUMNS if not any(clips.get(name, ()))]:
        raise InputError(
            f"{corpus.manifest} gives no {' or '.join(missing)}. ABX needs one syllable a clip, "
            "with the columns initial, final and tone: m, a and 3 for ma3."
        )
    if not any(clips.get("speaker", ())):
        clips = clips.assign(speaker=UNNAMED_SPEAKER)
    return clips, clips[(clips[["speaker", *SYLLABLE_COLUMNS]] != "").all(axis=1)]


def _why_no_triples(task: AbxTask, syllables: pd.DataFrame) -> str:
    if task.across and syllables["speaker"].nunique() < 2:
        return "has one speaker, so nothing can be compared across speakers. Leave out --across."
    on, shared, varied = task.on, task.shared, task.varied
    return (
        f"has no ABX triple for the {on}. Add two syllables by one speaker that differ only in "
        f"their {on}, and a third by {'another' if task.across else 'the same'} speaker with the "
        f"first one's {on} and {shared} but another {varied}."
    )


def _sound(clip: Clip) -> np.ndarray:
    """Read a clip, and trim its silence by a rule that is the same for every front-end."""
    samples = load_audio(clip.audio).samples
    padded = np.pad(samples, (0, -len(samples) % _LEVEL_SAMPLES), mode="edge")
    power = padded.reshape(-1, _LEVEL_SAMPLES).var(axis=1)
    loud = np.flatnonzero(power > power.max() * 10 ** (-_SILENCE_DB / 10))
    if not len(loud):
        raise InputError(f"{clip.audio} is silent. Record it again, or remove its row.")
    sound = samples[loud[0] * _LEVEL_SAMPLES : (loud[-1] + 1) * _LEVEL_SAMPLES]
    if (length_s := len(sound) / SAMPLE_RATE_HZ) > MAX_SYLLABLE_S:
        raise InputError(
            f"{clip.audio} sounds for {length_s:.1f} s, and ABX takes syllables of up to "
            f"{MAX_SYLLABLE_S:g} s. Cut it to the one syllable, or remove its row."
        )
    return sound


def draw_triples(syllables: pd.DataFrame, task: AbxTask) -> np.ndarray:
    """Return the index labels of A, B and X, (triples, 3), with a few triples for every X.

    ``syllables`` has the columns ``audio``, ``speaker`` and `SYLLABLE_COLUMNS`. The draw is seeded
    and does not depend on the order of the rows.
    """
    ordered = syllables.sort_values("audio")
    columns = {role: getattr(task, role) for role in ("on", "shared", "varied")}
    clips = pd.DataFrame(
        {role: pd.factorize(ordered[column])[0] for role, column in columns.items()}
    ).assign(speaker=pd.factorize(ordered["speaker"])[0], clip=ordered.index)

    random, triples = np.random.default_rng(0), [np.empty((0, 3), dtype=int)]
    for _, family in clips.groupby("shared"):
        for value, matches in family.groupby("on"):
            pairs = matches.merge(family[family["on"] != value], on=["speaker", "varied"])
            a, b, speaker, varied = pairs[["clip_x", "clip_y", "speaker", "varied"]].to_numpy().T
            for x in matches.itertuples():
                is_by_another = speaker != x.speaker
                usable = np.flatnonzero((varied != x.varied) & (is_by_another == task.across))
                picks = random.choice(usable, min(len(usable), TRIPLES_PER_CLIP), replace=False)
                triples.append(np.column_stack([a[picks], b[picks], np.full(len(picks), x.clip)]))
    return np.concatenate(triples)
