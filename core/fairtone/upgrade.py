"""Reading what earlier releases stored. Nothing else knows of them."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from fairtone.errors import InputError
from fairtone.io.files import read_record, write_file
from fairtone.io.folders import home
from fairtone.io.store import read_stored_table

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]

_SOLO_FINGERPRINT = "17fae84d3f1bb53a-6287223e984e5446"
_MODIFIED = "modified at "
_TITLE = re.compile(r".* on (.*), (all) clips.*|.* on (.*), (\w+) split.*")


def audit(record: Record, tables: "dict[str, pd.DataFrame]") -> Record:
    """Return the record of an audit of any format as today's, and bring its tables up to date."""
    if "repairs" in record:
        return _with_fingerprint(record)
    import pandas as pd

    record = _with_fingerprint(audit_record(record))
    clips, repair = tables["clips"], record.get("repair")
    # Formats 1 and 2 took each clip that names no speaker as another person's.
    speakers = clips.get("speaker", pd.Series("", clips.index))
    if (speakers != "").any():
        clips["speaker"] = speakers.mask(speakers == "", clips["audio"])
    record["speaker"] = None if (speakers != "").any() else "clip"
    record["repairs"] = [repair] if repair else []
    # They had one explanation and one repair at most, and a table for each kind of experiment.
    rescored = []
    if "changes" in tables:
        tables["changes"]["change"] = tables["changes"]["condition"].map(_change_json)
        del tables["changes"]["properties"]
        tables["measurements"]["by"] = tables["changes"]["by"].iloc[0]
        rows = tables.pop("conditions").rename(columns={"condition": "audited_condition"})
        rescored.append(rows.assign(audited_system=""))
    if repair and "repaired" in tables:
        system = f"repaired for {', '.join(repair['by'])}"
        rescored.append(tables.pop("repaired").assign(audited_system=system, audited_condition=""))
    # The shifts of a transposed corpus were a copy of its clips.
    if (shifts := tables.pop("shifts", None)) is not None and "round_trip" not in clips:
        metric = "COnP" if "COnP" in clips and clips["COnP"].notna().any() else "RPA"
        back = shifts["round_trip"].map({"yes": " and back", "no": ""})
        names = "moved " + shifts["semitones"].astype(str) + back.astype(str)
        rows = shifts.rename(columns={"score": metric})
        rescored.append(rows.assign(audited_system="", audited_condition=names))
    if rescored := [rows for rows in rescored if len(rows)]:
        tables["rescored"] = pd.concat(rescored, ignore_index=True)
    return record


def _change_json(condition: str) -> str:
    """Formats 1 and 2 kept a change as its name, such as ``pitch=12 + level=6``."""
    from fairtone.interventions.base import Chain
    from fairtone.interventions.catalogue import parse_intervention

    if "=" not in condition:
        return condition and json.dumps({"name": condition})
    changes = tuple(map(parse_intervention, condition.split(" + ")))
    return json.dumps((Chain(changes) if len(changes) > 1 else changes[0]).to_dict())


def audit_record(record: Record) -> Record:
    """Return what ``audit.json`` of format 1 or 2 holds, with the keys of format 2."""
    # In format 1, an audit of notes names no task, and any other has a title for its origin.
    record = {"task": "notes"} | record
    if "title" in record:
        match = _TITLE.fullmatch(record["title"])
        corpus_name, split = filter(None, match.groups()) if match else ("a corpus", "all")
        origin = {"system_name": record["model"], "corpus_name": corpus_name, "split": split}
        record = origin | {"is_synthetic": "synthetic" in corpus_name} | record
    return record


def _with_fingerprint(record: Record) -> Record:
    """Format 1 has the time of the model's files in place of a fingerprint."""
    if (modified_ns := record.get("model_modified_ns")) is None:
        return record
    # While it was written, the default model had the weights that are now called solo.
    if record["model"] == "fairtone-notes":
        return record | {"model": "fairtone-notes-solo", "model_fingerprint": _SOLO_FINGERPRINT}
    return record | {"model_fingerprint": f"{_MODIFIED}{modified_ns}"}


def is_unmodified(model: str, fingerprint: str | None) -> bool:
    """Whether a fingerprint is only the time of the model's files, and they still have it."""
    from fairtone.models.folders import model_stamp

    if not (fingerprint and fingerprint.startswith(_MODIFIED)):
        return False
    return fingerprint == f"{_MODIFIED}{model_stamp(model)[1]}"


def probe(folder: Path, record: Record) -> "tuple[Record, dict[str, pd.DataFrame]]":
    """Return a probe of format 1 as today's. It had a second record, and two tables a run."""
    import pandas as pd

    corpus = read_record(folder / "probes.json", 1)["corpora"]["corpus"]
    runs, tables = [], []
    for number, run in enumerate(corpus["runs"]):
        facts = run.pop("private")
        remarks = facts["corpus_remarks"]
        if count := facts["unlabelled_clips"]:
            remarks.append(
                f"Clips left out for an empty speaker, initial, final or tone: {count}."
            )
        run |= {"is_synthetic": run.pop("synthetic"), "remarks": remarks}
        runs.append(run | {"groupings": facts["groupings"]})
        stem = "-".join(["corpus", run["on"], *(key for key in ("across", "matched") if run[key])])
        right = pd.read_csv(folder / f"{stem}.csv")
        clips = read_stored_table(folder, f"{stem}.clips", [])
        clips = clips.assign(Run=number, Triples=right.pop("triples"))
        tables.append(clips.join(right.add_prefix("Right ")))
    record = record | {"pitch": corpus["pitch"], "runs": runs}
    return record, {"scores": pd.concat(tables, ignore_index=True)} if tables else {}


def upgrade_home() -> None:
    """Give the one user what 4f7e20a and 13c4727 kept in a folder for each browser.

    A thing whose name is taken gets a number, where it lies, and one rename then moves it. So each
    step can be repeated after an interruption. The ``owner`` of a corpus or a job is just ignored.

    Of two Train forms, or two references for a demo recording, the newer is used.
    """
    root = home()
    if not (root / "browsers").exists() and not _audit_owners(root):
        return
    # Every job's worker imports this module, and few need the lock.
    from filelock import FileLock

    try:
        with FileLock(root / ".upgrade.lock"):
            for browser in sorted(root.glob("browsers/*/")):
                _part_references(browser, root / "kept" / "references")
                for folder in sorted(browser.glob("*/")):
                    if folder.name == "probes":
                        _move_probes(folder, root / "probes")
                    else:
                        _move_kept_files(folder, root / "kept" / folder.name)
                    _remove_if_empty(folder)
                _remove_if_empty(browser)
            _remove_if_empty(root / "browsers")
            for owner in _audit_owners(root):
                _move_audits(owner, root)
                _remove_if_empty(owner)
    except OSError as error:
        raise InputError(
            f"What an earlier Fairtone stored in {root} cannot be moved: {error.strerror}. "
            "Nothing is lost. Make that folder writable, and try again."
        ) from error


def _part_references(browser: Path, target: Path) -> None:
    """Keep a recording apart from its copy in another browser, if their reference notes differ.

    A reference is named after its recording's digest, so both are given another.
    """
    taken = {record["name"]: record["digest"] for _, record in _records(target, "*.json")}
    for path, reference in _records(browser, "references/*.json"):
        if taken.get(reference["name"]) in (None, reference["digest"]):
            continue
        digest = hashlib.sha256(f"{reference['name']} {browser.name}".encode()).hexdigest()
        for recording_path, recording in _records(browser, "recordings/*.json"):
            if recording["digest"] in (reference["name"], digest):
                _update(recording_path, digest=digest)
                _update(path, name=digest)


def _move_kept_files(folder: Path, target: Path) -> None:
    # The app looks these two up by name. Both stay under it, and the newer is used.
    is_name_fixed = folder.name in ("forms", "references")
    target.mkdir(parents=True, exist_ok=True)
    for path, record in _records(folder, "*.json"):
        kept = {other["name"]: other["digest"] for _, other in _records(target, "*.json")}
        data, moved = path.with_suffix(".bin"), target / f"{path.stem}-{folder.parent.name}.json"
        if kept.get(record["name"]) == record["digest"]:
            data.unlink(missing_ok=True)
            path.unlink()
            continue
        name = PurePath(record["name"])
        # A recording's downloads are named after its stem, so no two have the same.
        stems = {PurePath(other).stem.casefold() for other in kept}
        if not is_name_fixed and name.stem.casefold() in stems:
            stem = next(stem for stem in _numbered(name.stem) if stem.casefold() not in stems)
            _update(path, name=stem + name.suffix)
        if folder.name != "recordings" and data.exists():
            _save_as_utf8(data)
        with suppress(FileNotFoundError):
            data.rename(moved.with_suffix(".bin"))
        path.rename(moved)


def _move_probes(folder: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for path, record in _records(folder, "*/corpus.json"):
        taken = {other["name"] for _, other in _records(target, "*/corpus.json")}
        _update(path, name=next(name for name in _numbered(record["name"]) if name not in taken))
        path.parent.rename(target / f"{path.parent.name}-{folder.parent.name}")


def _audit_owners(root: Path) -> list[Path]:
    return sorted(path for path in root.glob("audits/[!.]*/") if not path.match("audit-*"))


def _move_audits(owner: Path, root: Path) -> None:
    taken = set()
    for _, record in _records(root / "audits", "audit-*/audit.json"):
        with suppress(KeyError):
            taken.add(_title(audit_record(record)))
    for path in sorted(owner.glob("[!.]*-*/audit.json")):
        # A damaged audit moves as it is, and the page reports it.
        with suppress(KeyError):
            for _, record in _records(path.parent, path.name):
                taken.add(_number_audit(path, audit_record(record), taken, root))
        saved_ns = path.parent.name.rpartition("-")[2]
        path.parent.rename(root / "audits" / f"audit-{owner.name}-{saved_ns}")


def _number_audit(path: Path, record: Record, taken: set[str], root: Path) -> str:
    """Return a title that is free, and give it to the audit and to its owner's jobs on it."""
    old_title, owner = _title(record), path.parents[1].name
    if old_title not in taken:
        return old_title
    key = "title" if "title" in record else "system_name"
    for name in _numbered(record[key]):
        if (title := _title(record | {key: name})) not in taken:
            break
    for job_path, job in [*_records(root, "runs/*/run.json"), *_records(root, "jobs/*/job.json")]:
        if job.get("owner") == owner and job.get("subject") == old_title:
            _update(job_path, owner=None, subject=title)
    _update(path, **{key: name})
    return title


def _title(audit: Record) -> str:
    """Return the title under which those releases list an audit, and their jobs name it."""
    if "title" in audit:
        return str(audit["title"])
    corpus, split = audit["corpus_name"], audit["split"]
    if audit["is_synthetic"] and "synthetic" not in corpus:
        corpus += " (synthetic)"
    clips = {"all": "all clips", "held-out": "held-out speakers"}.get(split, f"{split} split")
    return f"{audit['system_name']} on {corpus}, {clips}"


def _numbered(name: str) -> Iterator[str]:
    return chain([name], (f"{name} ({number})" for number in count(2)))


def _records(folder: Path, pattern: str) -> Iterator[tuple[Path, Record]]:
    """Yield each with its path. One that is damaged or half written is left where it is."""
    for path in sorted(folder.glob(pattern)):
        if not path.parent.name.startswith("."):
            with suppress(ValueError):
                yield path, dict(json.loads(path.read_bytes()))


def _update(path: Path, **fields: object) -> None:
    """Change some fields of a record, which keeps its format."""
    write_file(path, json.dumps(json.loads(path.read_bytes()) | fields, indent=1))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


_MOVED_FUNCTIONS = {
    "fairtone.jobs.experiments:_audit": "fairtone.jobs.audits:_audit",
    "fairtone.jobs.experiments:_experiment": "fairtone.jobs.audits:_experiment",
    "fairtone.studies.probes.own:_probe": "fairtone.studies.probes.stored:_probe",
    "fairtone.jobs.shards:_score": "fairtone.jobs.audits:_shard",
}
_USUAL_SETTINGS = (
    *("name", "steps", "epochs", "batch_size", "learning_rate", "frozen_layers"),
    *("network.model", "network.frontend", "frontend.name"),
    *("method.name", "method.by", "method.strength"),
)


def function_name(run: Record) -> str:
    """Return the function that a run calls. Up to 13c4727, a training's record named none."""
    if "owner" in run:
        # What it works on may still be in its browser's folder.
        upgrade_home()
    name: str = run.get("function", "" if "experiment" in run else "fairtone.jobs.training:_train")
    return _MOVED_FUNCTIONS.get(name, name)


def train_draft(form: Record) -> tuple[str, str, Record]:
    """Return the corpus, recipe and settings of a Train form, whose widgets' states were kept."""
    number, filled_recipe, *_ = form.get("train_filled", (0, "quick"))
    recipe = form.get(f"train_recipe_{number}", filled_recipe)
    prefix = f"train_{number}_{recipe}_"
    widgets = {key.removeprefix(prefix): value for key, value in form.items()}

    def states(start: str) -> list[Any]:
        return [value for key, value in widgets.items() if key.startswith(start)]

    settings = {"init": widgets["init"]} if "init" in widgets else {}
    for key in (*_USUAL_SETTINGS, *widgets.get("others", ())):
        for value in states(f"set_{key}_"):
            is_text = key == "name" or not isinstance(value, str)
            if value not in (None, ""):
                settings[key] = value if is_text else _toml_value(value)
    for keys in states("swept"):
        for key in keys:
            values = widgets.get(f"sweep_{key}", [])
            if isinstance(values, str) and not isinstance(_toml_value(f"[{values}]"), list):
                values = [_toml_value(part.strip()) for part in values.split(",")]
            elif isinstance(values, str):
                values = _toml_value(f"[{values}]")
            settings.pop(key, None)
            settings.setdefault("sweep", [{}])[0][key] = values
    # That widget's key named the recipe's own swept keys, if it had any.
    if states("swept_") == [[]]:
        settings["sweep"] = {}
    settings |= {"corpora": widgets.get("more"), "folder": widgets.get("folder")}
    return form["train_corpus"], recipe, settings


def _toml_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


_SOLO_WIDTHS = {"timbre_channels": 48, "recurrent_units": 96}


def recipe_values(values: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a recipe that trains today as it did when it was written."""
    method, compute = values.get("method"), values.get("compute")
    # Up to 13c4727, the recipe of a run spelt out every key but this one, which was off.
    is_stored = isinstance(compute, dict) and {"checkpoint_every_s", "slurm"} <= compute.keys()
    if is_stored and isinstance(method, dict) and "adversary_units" in method:
        values = {**values, "method": {"adversary_whitens": False} | method}
    # A recogniser or classifier then lost the symbols of its start that its corpora lacked.
    if is_stored and "adam_beta2" in values:
        values = {"keeps_symbols": not values.get("init"), **values}
    # Until then, the default model had the weights that are now called solo. A recipe that starts
    # from that name, and describes their network, goes on with them.
    network = values.get("network")
    if values.get("init") != "fairtone-notes" or not isinstance(network, dict):
        return values
    has_solo_width = any(network.get(key) == width for key, width in _SOLO_WIDTHS.items())
    if has_solo_width and "tracker_channels" not in network:
        return {**values, "init": "fairtone-notes-solo"}
    return values


def checkpoint_state(state: dict[str, Any], version: int) -> dict[str, Any]:
    """Return what a checkpoint of this format holds, in the layout of today's."""
    if version > 1:
        return state
    model, history, extra_state = state["model"], state["history"], state["memory"]
    # A recogniser whose method had no state was stored alone, with no prefix to its names.
    if not any(name.startswith("network.") for name in model):
        model = _prefixed(model, "network.")
        history["best_weights"] = _prefixed(history["best_weights"], "network.")
    # A transcriber's adversary had its optimiser beside the network's, at first only there.
    if adversary := state["optimizers"].pop("adversary", None):
        for number, moments in adversary["state"].items():
            model |= _prefixed(moments, f"method.optimizer.{number}.")
    if "own_notes" in extra_state:
        extra_state["pseudo_labels"] = extra_state.pop("own_notes")
    return state | {"model": model, "extra_state": extra_state}


def _prefixed(tensors: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".lab", ".f0", ".json", ".jsonl")


def manifest_source(manifest: Path) -> Path | bytes:
    """Return what to read a manifest from. Corpora of format 1 could be in Windows-1252.

    Fairtone's own copies are saved again as UTF-8. A user's file is never written to.
    """
    source: Path | bytes = manifest
    # If this fails, reading the file says why.
    with suppress(OSError, InputError, KeyError):
        for path, record in _records(home() / "corpora", "*/corpus.json"):
            if record["format_version"] != 1:
                continue
            if not Path(record["manifest"]).is_absolute():
                for file in path.parent.glob("files/**/*"):
                    if file.suffix.lower() in _TEXT_SUFFIXES and file.is_file():
                        _save_as_utf8(file)
                _update(path, format_version=2)
            elif Path(record["manifest"]) == manifest.parent.resolve() / manifest.name:
                source = _from_windows_1252(manifest.read_bytes()) or manifest
    return source


def _save_as_utf8(path: Path) -> None:
    if data := _from_windows_1252(path.read_bytes()):
        write_file(path, data)


def _from_windows_1252(data: bytes) -> bytes | None:
    """Return None for UTF-8, and for what holds zeros, as UTF-16, MIDI and workbooks do."""
    if b"\0" in data or data.decode(errors="ignore").encode() == data:
        return None
    return data.decode("cp1252", errors="replace").encode()
