"""``fairtone explain`` and ``fairtone repair``: why a model fails a group, and a fix for that."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from fairtone.cli import results
from fairtone.cli.options import AsJson, Device, Groups, Manifest, Report, split_commas
from fairtone.io.files import check_new_folder
from fairtone.io.progress import tell

ClipsPerGroup = Annotated[
    int, typer.Option(metavar="N", help="How many of each group's clips to use; 0 for all.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="The seed of that sample.")]


def explain(
    manifest: Manifest,
    by: Groups,
    model: results.AnyModel = None,
    split: results.TestSplit = None,
    task: results.TaskName = None,
    clips_per_group: ClipsPerGroup = 100,
    seed: Seed = 0,
    skip_unreadable: results.SkipUnreadable = False,
    resume: results.Resume = False,
    metadata: results.Metadata = None,
    extract: results.Extract = None,
    raw_text: results.RawText = False,
    normaliser: results.Normaliser = None,
    class_case: results.ClassCase = None,
    min_speakers: results.MinSpeakers = 1,
    only: results.Only = None,
    missing: results.Missing = None,
    device: Device = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Test which properties of the audio cause a model's gap."""
    import fairtone
    from fairtone.models.functions import named_model

    # What a user's function prints must not end up in the JSON.
    with redirect_stdout(sys.stderr):
        result = fairtone.explain(
            named_model(model),
            manifest,
            split_commas(by),
            split,
            task,
            clips_per_group=clips_per_group or None,
            seed=seed,
            metadata=metadata,
            extract=extract,
            raw_text=raw_text,
            normaliser=results.named_normaliser(normaliser),
            class_case=class_case,
            min_speakers=min_speakers,
            only=only,
            missing=missing,
            skip_unreadable=skip_unreadable,
            resume=resume,
        )
    results.show_result(result, report, None, as_json=as_json)


def repair(
    manifest: Manifest,
    by: Groups,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the repaired model.")],
    model: results.AnyModel = None,
    task: results.TaskName = None,
    tolerance: Annotated[
        float, typer.Option(metavar="X", help="The most that a group may lose; 0.01 is one point.")
    ] = 0.01,
    clips_per_group: ClipsPerGroup = 100,
    seed: Seed = 0,
    skip_unreadable: results.SkipUnreadable = False,
    metadata: results.Metadata = None,
    extract: results.Extract = None,
    raw_text: results.RawText = False,
    normaliser: results.Normaliser = None,
    class_case: results.ClassCase = None,
    min_speakers: results.MinSpeakers = 1,
    only: results.Only = None,
    missing: results.Missing = None,
    device: Device = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Raise a model's worst group with an adapter, without retraining."""
    import fairtone
    from fairtone.models.functions import named_model

    check_new_folder(out)
    with redirect_stdout(sys.stderr):
        result = fairtone.repair(
            named_model(model),
            manifest,
            split_commas(by),
            task,
            tolerance=tolerance,
            clips_per_group=clips_per_group or None,
            seed=seed,
            metadata=metadata,
            extract=extract,
            raw_text=raw_text,
            normaliser=results.named_normaliser(normaliser),
            class_case=class_case,
            min_speakers=min_speakers,
            only=only,
            missing=missing,
            skip_unreadable=skip_unreadable,
        )
    result.save(out)
    assert result.repaired_model
    use = f"--model {out}"
    if result.repaired_model.is_function:
        use = f"fairtone.load_repair({str(out)!r}, model=function)"
    tell(f"Wrote {out}. Use it with {use}.")
    results.show_result(result, report, None, as_json=as_json)
