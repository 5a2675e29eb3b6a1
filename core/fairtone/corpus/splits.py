"""Train, valid and test splits that keep speakers apart and groups in proportion.

Clips with an empty ``split`` follow their speaker, and clips with no speaker are taken as
independent. A given test split is untouched, and train and valid share the rest in the ratio asked
for. If train has under three speakers, or all of them are in test too, valid is taken by clip. A
corpus of only test clips stays so, and a speaker in two given splits stays in both.

A unit is the clips that stay together, usually one speaker's. scikit-learn's
`StratifiedGroupKFold` is not enough here: it leaves a group of three speakers out of some split,
balances one column, and cannot start from given splits.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fairtone.corpus.bins import with_bins
from fairtone.corpus.groups import group_cells, is_given
from fairtone.corpus.manifest import MANIFEST_FILE, SPLITS, Corpus
from fairtone.corpus.writing import Written, rows_with_paths, write_manifest
from fairtone.errors import InputError
from fairtone.io.files import new_folder
from fairtone.wording import counted, some_of

VALID_SHARE = 0.1
TEST_SHARE = 0.2
# With fewer, holding one out for valid would cost half of the training voices, or all.
_MIN_TRAIN_SPEAKERS = 3
# Their values may differ in case alone.
_CASED = ("label", "speaker")
_MAX_LEAKS_LISTED = 3
_MAX_LEAKS_NAMED = 40
# What it costs to leave a group out of train, valid or test. Any of them outweighs a poor share.
_ABSENCE_COSTS = np.array([[30.0], [10.0], [20.0]])
_MIN_SHARE = 1e-3
_MAX_TRIES = 8
_MAX_SWEEPS = 4
# About this many units are placed in all, so a small corpus is searched more thoroughly.
_EFFORT = 4000


@dataclass(frozen=True, eq=False)
class Splits:
    names: pd.Series
    """Each row's split, or '' for a test clip that a balanced test set does not use."""
    warnings: list[str]


def default_groups(corpus: Corpus) -> list[str]:
    return [column for column in ("gender", "label") if column in corpus.groupings]


def lacks_splits(corpus: Corpus) -> bool:
    return len(corpus.splits) < len(SPLITS) or bool((corpus.rows["split"] == "").any())


def assign_splits(
    corpus: Corpus,
    by: Sequence[str] | None = None,
    valid_share: float = VALID_SHARE,
    test_share: float = TEST_SHARE,
    seed: int = 0,
    test_per_group: int | None = None,
    apart: Sequence[str] | None = None,
    *,
    anew: bool = False,
) -> Splits:
    """Give a split to each clip that has none, and carve a missing valid or test from train.

    ``by`` names the columns whose groups are kept in proportion. With ``test_per_group``, test has
    that many clips of each of their groups in place of a share. Clips that agree in the columns
    ``apart`` stay in one split; by default those of one speaker. With ``anew``, the given splits
    are set aside.
    """
    if not (valid_share >= 0 and test_share >= 0 and valid_share + test_share < 1):
        raise InputError(
            f"Shares of {valid_share:g} for valid and {test_share:g} for test leave nothing to "
            "train on. Give fractions that add up to less than 1, such as 0.1 and 0.2."
        )
    if anew:
        corpus = replace(corpus, rows=corpus.rows.drop(columns="split", errors="ignore"))
    terms = default_groups(corpus) if by is None else list(corpus.grouping_terms(by))
    binned, columns = with_bins(corpus.rows, terms)
    groups = {name: group_cells(binned, name) for name in columns if name not in _CASED}
    corpus = replace(corpus, rows=binned.assign(**groups))
    rows, rng = corpus.rows, np.random.default_rng(seed)
    together = list(map(corpus.column, apart)) if apart else ["speaker"]
    warnings, strata = [*corpus.remarks], columns
    if valid_share and not apart and (reason := _why_valid_shares_speakers(corpus)):
        together, strata = ["audio"], list(dict.fromkeys([*columns, "speaker"]))
        warnings.append(
            f"{reason}, so valid is taken by clip and has the same speakers as train. It cannot "
            "show how a model does on new voices."
        )
    units = _units(corpus, together)
    names = _follow_speakers(corpus.cells("split"), units)

    shares = pd.Series([1 - valid_share - test_share, valid_share, test_share], SPLITS)
    missing = [split for split in SPLITS[1:] if shares[split] and split not in corpus.splits]
    # Train gives up speakers only if the clips with no split are too few to fill what is missing.
    is_carved = (names == "train") & ((names == "").mean() < shares[missing].sum())
    allowed = pd.DataFrame({split: (names == "") & (shares[split] > 0) for split in SPLITS})
    allowed.loc[is_carved, ["train", *missing]] = True
    # Scores on a given test split must stay comparable with other people's.
    allowed["test"] &= "test" not in corpus.splits

    if test_per_group is not None:
        clips = _balancing_table(corpus, columns if by else []).assign(unit=units)
        is_free = (names == "") | allowed["test"]
        is_test = _recruit_test_speakers(clips, names == "test", is_free, test_per_group, rng)
        names[is_test] = "test"
        allowed.loc[is_test] = False
        allowed["test"] = False
    if allowed.any(axis=None):
        names = _allocate(rows[strata], units, names, allowed, shares, rng)
        _check_filled(corpus, names, units[allowed.any(axis=1)].nunique(), shares, together)
    if test_per_group is not None:
        chosen, uneven = _draw_test_clips(clips, is_test, test_per_group, rng)
        names[is_test & ~rows.index.isin(chosen)] = ""
        warnings += uneven
    warnings += _warnings(corpus, names, columns, together)
    return Splits(names, warnings)


def write_splits(corpus: Corpus, splits: Splits, folder: Path) -> Written:
    rows = rows_with_paths(corpus).drop(columns="split", errors="ignore")
    rows.insert(1, "split", splits.names)
    rows = rows[splits.names != ""]
    with new_folder(folder) as staging:
        write_manifest(rows, staging)
    sizes = []
    for split in SPLITS:
        clips = corpus.cells("speaker")[splits.names == split]
        speakers = set(clips) - {""}
        of_speakers = f" of {counted(len(speakers), 'speaker')}" if speakers else ""
        sizes.append(f"{counted(len(clips), 'clip')}{of_speakers} in {split}")
    return Written(folder / MANIFEST_FILE, f"Wrote {', '.join(sizes)}.", splits.warnings)


def _why_valid_shares_speakers(corpus: Corpus) -> str | None:
    """Tell when a corpus that only lacks valid has no speaker to spare for it."""
    given, speakers = corpus.cells("split"), corpus.cells("speaker")
    trained = set(speakers[given == "train"])
    if set(given) != {"train", "test"} or "" in trained:
        return None
    if len(trained) < _MIN_TRAIN_SPEAKERS:
        return f"Train has {counted(len(trained), 'speaker')}, too few to hold one out"
    if trained <= set(speakers[given == "test"]):
        return "Every speaker of train is in test too, and holding one out would change the test"
    return None


def _units(corpus: Corpus, columns: list[str]) -> pd.Series:
    """Number the clips that stay together alike. One with an empty cell stands alone."""
    keys = pd.DataFrame({column: corpus.cells(column) for column in columns})
    numbers = keys.groupby(columns, sort=False).ngroup()
    return numbers.mask((keys == "").any(axis=1), -1 - keys.index.to_series())


def _follow_speakers(given: pd.Series, units: pd.Series) -> pd.Series:
    """Put a clip that has no split where most of its speaker's other clips are."""
    pairs = pd.DataFrame({"unit": units, "split": given})[given != ""]
    usual = pairs.value_counts().reset_index().drop_duplicates("unit").set_index("unit")["split"]
    return given.mask(given == "", units.map(usual)).fillna("").astype(object)


def _balancing_table(corpus: Corpus, columns: list[str]) -> pd.DataFrame:
    if not columns:
        raise InputError(
            "A balanced test set needs groups. Name a column to group by, such as language."
        )
    values = corpus.rows[[column for column in columns if column != "label"] or columns]
    groups = values.agg(", ".join, axis=1).where(values.map(is_given).all(axis=1), "")
    if (groups == "").all():
        raise InputError(
            f"{corpus.manifest}: no clip has a value for {' and '.join(values)}. "
            "Fill it in, or group by another column."
        )
    return pd.DataFrame({"group": groups, "label": corpus.rows.get("label", "")})


def _check_filled(
    corpus: Corpus, names: pd.Series, movable: int, shares: pd.Series, apart: list[str]
) -> None:
    if empty := [split for split in SPLITS if shares[split] and not (names == split).any()]:
        noun, fix = "clip", "Add clips"
        if set(apart) <= set(corpus.groupings):
            noun = "speaker" if apart == ["speaker"] else f"{' and '.join(apart)} value"
            fix = f"Add {noun}s, split by clip (keep 'audio' apart)"
        raise InputError(
            f"{corpus.manifest} has too few {noun}s: with {counted(movable, noun)} to place, "
            f"{' and '.join(empty)} would be empty. {fix}, or give valid or test a share of 0."
        )


def leak_warnings(corpus: Corpus, *, lists_all: bool = False) -> list[str]:
    """Warn of each speaker who is in several splits, or of many at once."""
    leaked = _splits_of_leaked(corpus.cells("speaker"), corpus.cells("split"))
    if lists_all or len(leaked) <= _MAX_LEAKS_LISTED:
        return [
            f"{corpus.manifest}: speaker '{speaker}' is in {' and '.join(splits)}, so scores "
            "overstate how a model does on new voices. Keep each speaker in one split."
            for speaker, splits in leaked.items()
        ]
    speakers = ", ".join(list(leaked)[:_MAX_LEAKS_NAMED])
    if len(leaked) > _MAX_LEAKS_NAMED:
        speakers += ", and more that 'fairtone corpus check' names"
    return [
        f"{corpus.manifest}: {len(leaked):,} speakers are in several splits, so scores overstate "
        f"how a model does on new voices. They are {speakers}."
    ]


def _warnings(corpus: Corpus, names: pd.Series, by: list[str], apart: list[str]) -> Iterator[str]:
    """Yield warnings about new split ``names``, made with the columns ``by`` and ``apart``."""
    given, speakers = corpus.cells("split"), corpus.cells("speaker")
    yield from leak_warnings(corpus)
    leaked_before = _splits_of_leaked(speakers, given)
    if newly := sorted(_splits_of_leaked(speakers, names).keys() - leaked_before.keys()):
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


def _splits_of_leaked(speakers: pd.Series, splits: pd.Series) -> dict[str, list[str]]:
    pairs = pd.DataFrame({"speaker": speakers, "split": splits}).drop_duplicates()
    known = pairs[(pairs != "").all(axis=1)]
    repeated = known[known["speaker"].duplicated(keep=False)]
    return {speaker: list(part) for speaker, part in repeated.groupby("speaker")["split"]}


def _allocate(
    groups: pd.DataFrame,
    units: pd.Series,
    splits: pd.Series,
    allowed: pd.DataFrame,
    shares: pd.Series,
    rng: np.random.Generator,
) -> pd.Series:
    """Return each clip's split. One that is ``allowed`` in none keeps its place in ``splits``.

    The cost is Pearson's chi-square between the shares and each stratum's fractions, lowered by
    moving one unit at a time from several random starts.
    """
    strata = _strata(groups)
    totals = np.bincount(strata.ravel())
    is_allowed = allowed.to_numpy()
    is_free = is_allowed.any(axis=1)
    fixed = [strata[(splits == split) & ~is_free].ravel() for split in SPLITS]
    fixed_counts = np.array([np.bincount(codes, minlength=len(totals)) for codes in fixed])
    free_rows = np.flatnonzero(is_free)
    members = [free_rows[rows] for rows in units[is_free].groupby(units).indices.values()]
    contents = [np.unique(strata[rows], return_counts=True) for rows in members]

    targets = shares.to_numpy()[:, None]
    absence = np.tile(_ABSENCE_COSTS * (targets > 0), len(totals))
    # An empty split is worse than all that could go wrong with the groups.
    absence[:, 0] *= 3 * len(totals)
    sweeps = int(np.clip(_EFFORT // len(members), 2, _MAX_SWEEPS))
    tries = int(np.clip(_EFFORT // (sweeps * len(members)), 1, _MAX_TRIES))

    def cost(counts: np.ndarray, codes: np.ndarray | slice) -> np.ndarray:
        misfit = (counts / totals[codes] - targets) ** 2 / np.maximum(targets, _MIN_SHARE)
        return (misfit + absence[:, codes] * (counts == 0)).sum(axis=1)

    def search() -> tuple[float, np.ndarray]:
        counts, places = fixed_counts.copy(), np.full(len(members), -1)
        for _ in range(sweeps):
            for unit in rng.permutation(len(members)):
                codes, clips = contents[unit]
                if places[unit] >= 0:
                    counts[places[unit], codes] -= clips
                change = cost(counts[:, codes] + clips, codes) - cost(counts[:, codes], codes)
                places[unit] = np.where(is_allowed[members[unit][0]], change, np.inf).argmin()
                counts[places[unit], codes] += clips
        return round(cost(counts, slice(None)).sum(), 9), places

    _, places = min((search() for _ in range(tries)), key=lambda trial: trial[0])
    allocated = splits.to_numpy(dtype=object, copy=True)
    for rows, place in zip(members, places, strict=True):
        allocated[rows] = SPLITS[place]
    return pd.Series(allocated, dtype=object)


def _strata(groups: pd.DataFrame) -> np.ndarray:
    """Number what a clip counts in: the whole (0), each column's group, and their combination."""
    codes = [np.zeros(len(groups), dtype=int)]
    codes += [pd.factorize(groups[column])[0] for column in groups]
    if groups.shape[1] > 1:
        codes.append(groups.groupby(list(groups)).ngroup().to_numpy())
    starts = np.cumsum([0, *(code.max() + 1 for code in codes[:-1])])
    return np.column_stack(codes) + starts


def _recruit_test_speakers(
    clips: pd.DataFrame,
    is_test: pd.Series,
    is_free: pd.Series,
    per_group: int,
    rng: np.random.Generator,
) -> pd.Series:
    """Add free speakers to test until every group has enough, and return which clips are in it.

    ``clips`` has the columns ``unit``, ``group`` ('' if unknown) and ``label``. Speakers with few
    clips go first: that gives the most test speakers, and wastes the fewest clips. A group's last
    speaker is left for training.
    """
    known = clips[clips["group"] != ""]
    quotas = {
        group: math.ceil(per_group / classes)
        for group, classes in known.groupby("group")["label"].nunique().items()
    }
    by_class: Counter[tuple[str, str]] = Counter()
    offers: dict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
    for row, unit, group, label in known[["unit", "group", "label"]].itertuples():
        if is_test[row]:
            by_class[group, label] += 1
        elif is_free[row]:
            offers[unit][group, label] += 1
    by_group = Counter(known["group"][is_test])
    speakers_left = Counter(known[~is_test].groupby("group")["unit"].nunique().to_dict())
    order = sorted(rng.permutation(list(offers)).tolist(), key=lambda unit: offers[unit].total())

    taken = set()
    # What small classes cannot give is made up from the others in a second round.
    for is_by_class in (True, False):
        for unit in order:
            groups = {group for group, _ in offers[unit]}
            if is_by_class:
                is_needed = any(by_class[g, label] < quotas[g] for g, label in offers[unit])
            else:
                is_needed = any(by_group[group] < per_group for group in groups)
            if is_needed and unit not in taken and all(speakers_left[g] > 1 for g in groups):
                taken.add(unit)
                speakers_left.subtract(groups)
                by_class.update(offers[unit])
                by_group.update(group for group, _ in offers[unit].elements())
    short = [f"{group} ({by_group[group]:,})" for group in quotas if by_group[group] < per_group]
    if short:
        raise InputError(
            f"These groups cannot give {counted(per_group, 'test clip')}, with given splits kept "
            f"and a speaker left for training: {some_of(short)}. Ask for no more than the number "
            "in brackets, add clips, or leave those groups out."
        )
    return is_test | (is_free & clips["unit"].isin(taken))


def _draw_test_clips(
    clips: pd.DataFrame, is_test: pd.Series, per_group: int, rng: np.random.Generator
) -> tuple[pd.Index, list[str]]:
    """Pick each group's test clips, a class and a speaker in turn. Also return warnings."""
    known = clips[clips["group"] != ""]
    pool = known[is_test[known.index]].sample(frac=1, random_state=rng)
    for turns in (["group", "label", "unit"], ["group", "label"]):
        pool = pool.iloc[pool.groupby(turns).cumcount().to_numpy().argsort(kind="stable")]
    chosen = pool.groupby("group").head(per_group)

    every_class = known.groupby(["group", "label"]).size().index
    sizes = chosen.groupby(["group", "label"]).size().reindex(every_class, fill_value=0)
    uneven = [
        f"{group} ({counts.min():,} to {counts.max():,} clips a class)"
        for group, counts in sizes.groupby("group")
        if counts.max() - counts.min() > 1
    ]
    warning = f"Some classes have too few test clips to be even in {some_of(uneven)}."
    return chosen.index, [warning] if uneven else []
