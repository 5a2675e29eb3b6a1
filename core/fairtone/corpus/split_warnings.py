"""What a user should know before trusting a corpus's splits."""

from collections.abc import Iterator

import pandas as pd

from fairtone.corpus.manifest import SPLITS, Corpus
from fairtone.wording import counted, some_of

_MAX_LEAKS_LISTED, _MAX_LEAKS_NAMED = 3, 40


def speakers_in_several_splits(corpus: Corpus) -> list[str]:
    return [
        f"{corpus.manifest}: speaker '{speaker}' is in {' and '.join(splits)}, so scores "
        "overstate how a model does on new voices. Keep each speaker in one split."
        for speaker, splits in _shared(cells(corpus, "speaker"), cells(corpus, "split")).items()
    ]


def leak_warnings(corpus: Corpus) -> list[str]:
    """Warn of each speaker who is in several splits, or of many at once."""
    shared = list(_shared(cells(corpus, "speaker"), cells(corpus, "split")))
    if len(shared) <= _MAX_LEAKS_LISTED:
        return speakers_in_several_splits(corpus)
    rest = (
        ", and more that 'fairtone corpus check' names" if len(shared) > _MAX_LEAKS_NAMED else ""
    )
    return [
        f"{corpus.manifest}: {len(shared):,} speakers are in several splits, so scores overstate "
        f"how a model does on new voices. They are {', '.join(shared[:_MAX_LEAKS_NAMED])}{rest}."
    ]


def cells(corpus: Corpus, column: str) -> pd.Series:
    """Return a column, or empty cells if the corpus lacks it."""
    return corpus.rows.get(column, pd.Series("", corpus.rows.index)).astype(object)


def doubts(corpus: Corpus, names: pd.Series, by: list[str], apart: list[str]) -> Iterator[str]:
    """Yield warnings about new split ``names``, made with the columns ``by`` and ``apart``."""
    given, speakers = cells(corpus, "split"), cells(corpus, "speaker")
    yield from leak_warnings(corpus)
    if newly := sorted(_shared(speakers, names).keys() - _shared(speakers, given).keys()):
        yield (
            f"These speakers are now in several splits: {some_of(newly)}. Scores there overstate "
            "how a model does on new voices."
        )
    is_changed = (names != given) & (names != "")
    if apart == ["speaker"] and (nameless := int((is_changed & (speakers == "")).sum())):
        who = "No speakers are named" if (speakers == "").all() else "Some clips have no speaker"
        yield (
            f"{who}, so {counted(nameless, 'clip')} had to be taken as independent. If one person "
            "is in several, scores overstate how a model does on new voices. Name the speakers."
        )
    for split, moved in names[is_changed & (given == "train")].value_counts().items():
        yield f"There was no {split} split, so it took {counted(moved, 'clip')} from train."
    if unused := int((names == "").sum()):
        yield (
            f"The balanced test set leaves out {counted(unused, 'clip')} of test speakers. In "
            "train or valid they would leak those speakers."
        )
    if not (names == "train").any():
        yield "Given splits are kept, so nothing is in train. To set them aside, use --anew."
    for column in by:
        values = corpus.rows[column]
        for split in SPLITS:
            present = set(values[names == split])
            if present and (absent := sorted(set(values) - present - {""})):
                yield f"The {split} split has no clip whose {column} is {some_of(absent)}."


def _shared(speakers: pd.Series, splits: pd.Series) -> dict[str, list[str]]:
    pairs = pd.DataFrame({"speaker": speakers, "split": splits}).drop_duplicates()
    known = pairs[(pairs != "").all(axis=1)]
    repeated = known[known["speaker"].duplicated(keep=False)]
    return {speaker: list(own) for speaker, own in repeated.groupby("speaker")["split"]}
