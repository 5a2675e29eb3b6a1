"""What each abbreviation means, for the tooltip of any sentence, control or column that has it."""

import re

from fairtone.report.audit import METRIC_MEANINGS

TERMS = METRIC_MEANINGS | {
    "F1": "The harmonic mean of precision and recall. Macro-F1 is its mean over classes.",
    "WER": "Word error rate: words wrong, missed or added, over the reference's words.",
    "CER": "Character error rate: characters wrong, missed or added, over the reference's.",
    "word accuracy": "100% minus the word error rate.",
    "character accuracy": "100% minus the character error rate.",
    "ABX": "A test that needs no training: is X nearer to A, its own kind, than to B? "
    "Chance is 50%.",
    "p": "How often chance alone would give a difference this large. Under 0.05 counts as rare.",
    "points": "Percentage points: from 80% to 83% is 3 points.",
    "cents": "Hundredths of a semitone.",
    "JND": "Just-noticeable difference: the smallest step of pitch that the ear hears.",
    "ERB": "Equivalent rectangular bandwidth: a front-end spaced as the ear's own filters are.",
    "CQT": "Constant-Q transform: a front-end with as many filters in every octave.",
    "LEAF": "Learnable audio front-end: Gabor filters that training can move.",
    "SincNet": "A front-end of band-pass filters that training can move.",
    "PCEN": "Per-channel energy normalisation: an automatic gain, in place of the logarithm.",
    "ERM": "Empirical risk minimisation: plain training, with no mitigation.",
    "NCAL": "Note-conditioned adversarial learning: hiding the group from a predictor that is "
    "also told the notes.",
    "DRO": "Distributionally robust optimisation: more weight for the groups with the most loss.",
    "λ": "A method's strength: how hard it pushes for fairness.",
    "ssl": "A self-supervised speech encoder, such as wav2vec 2.0.",
    "CRNN": "A small convolutional and recurrent network.",
    "CTC": "Connectionist temporal classification: a recogniser that labels each frame.",
}
_PATTERN = re.compile(rf"(?<![\w-])(?:[Mm]acro-)?({'|'.join(map(re.escape, TERMS))})s?\b")


def explain(*texts: object) -> str | None:
    """Return Markdown that defines the terms in these texts, or None if they have none."""
    terms = dict.fromkeys(term for text in texts for term in _PATTERN.findall(str(text)))
    return "\n\n".join(f"**{term}**: {TERMS[term]}" for term in terms) or None
