"""What each figure and term means: the page's tooltips, and the report's notes."""

from fairtone.frontends.analysis import JND_SHARE
from fairtone.frontends.options import MATCHED_BANDS
from fairtone.studies.frontends.resolution import PAPER
from fairtone.studies.frontends.spectrograms import PCEN_TOP_QUANTILE, RANGE_DB
from fairtone.studies.frontends.voices import RANGE_QUANTILES

FRONTENDS = {
    "mel": "triangular filters on the mel scale, the usual input of audio models",
    "erb": "triangles spaced by the widths of the ear's own filters",
    "bark": "triangles spaced by the critical bands of hearing",
    "cqt": "the constant-Q transform, with the same number of filters in every octave",
    "leaf": "learnable Gabor filters, shown as they start, before any training",
    "sincnet": "learnable band-pass filters, shown as they start, before any training",
    "mel_pcen": "the mel filters with per-channel energy normalisation, an automatic gain, in "
    "place of the logarithm",
    "dual": "Fairtone's own, and not the paper's: an 80 ms window for the bands below 550 Hz, and "
    "mel's 25 ms window for the rest",
}
MATCHED = (
    f"Matched front-ends all have {MATCHED_BANDS} bands over one range and a logarithm, so that "
    "only their filters differ. Mel + PCEN keeps PCEN. Unmatched, each has its published "
    "settings, and one may lead only because it has more bands."
)
SPECTROGRAMS = (
    "Each stripe is one filter's output, drawn at that filter's centre frequency, so tall stripes "
    "mean coarse resolution. Grey means that there is no filter. Each panel has its own colour "
    f"scale: {RANGE_DB} dB below its loudest value, or, after PCEN (an automatic gain), zero to "
    f"its {100 * PCEN_TOP_QUANTILE:.0f}th percentile. The line is the pitch that Fairtone's "
    "model hears. Drag over a panel to zoom them all."
)
COVERAGE = (
    f"The sung range holds the middle {RANGE_QUANTILES[1] - RANGE_QUANTILES[0]:.0%} of the pitch "
    "that Fairtone's model hears in the whole recording. A filter counts if its centre lies "
    "inside. A wider melody gathers more filters, so compare voices by the step between filters. "
    "Harmonics above the range also carry pitch, and are not counted."
)
STEP = "The interval between the two filter centres on either side of the median pitch."
SHIFT = (
    "The recording is raised by a quarter tone (50 cents), and the mean change of the bands that "
    "carry the voice is measured in dB over its loudest six seconds. A larger change is easier "
    "for a model to see. It is measured before compression, so PCEN makes no difference."
)
ALLOCATION = (
    "The share of a front-end's filters whose centre lies in the band. The pitch of most speech, "
    "of lexical tones and of low singing voices lies between 80 and 500 Hz."
)
SHAPES = (
    "Each curve is one filter's response to a steady tone, in power, scaled to a peak of 1. It "
    "includes the blur of the analysis window. Width is measured at half power."
)
RESOLUTION = (
    f"A just-noticeable difference (JND) is taken as {JND_SHARE:.0%} of the frequency. The "
    "deficit is the spacing of filter centres divided by it: at 1, filters are as close as the "
    "ear's smallest step. It is no hard limit, since a model can read a pitch between two "
    "overlapping filters from their ratio."
)
PUBLISHED = f"Published values are by others, from Table 1 of “{PAPER}”."
