"""What a user is told after a model has labelled a corpus."""

from fairtone.corpus.manifest import MODEL_LABELLED, Corpus
from fairtone.corpus.writing import Written
from fairtone.models.transcription.labelling import Labelled
from fairtone.wording import counted, some_of


def describe_labelling(corpus: Corpus, labelled: Labelled) -> Written:
    """Return the new manifest with a summary, and with warnings of leaks and of silent clips."""
    warnings = list(corpus.remarks)
    if labelled.leaked_clips is None:
        warnings.append(
            f"{labelled.model} has no record of what it was trained on. Make sure that it "
            "never heard this corpus's valid and test singers."
        )
    elif labelled.leaked_clips:
        warnings.append(
            f"{labelled.model} was trained on {counted(labelled.leaked_clips, 'clip')} of this "
            "corpus's valid and test splits, so its notes leak them into training. "
            "Label with another model."
        )
    if silent := labelled.silent_clips:
        warnings.append(f"No note was found in {some_of(silent)}, left without notes.")
    summary = f"Wrote {MODEL_LABELLED} notes for {counted(labelled.labelled_clips, 'clip')}."
    return Written(labelled.manifest, summary, warnings)
