"""The table of mitigation methods. It needs no torch: each method loads on first use."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairtone.training.methods.erm import Method

UNMITIGATED = "erm"
_ADVERSARY = {
    "strength": 1.0,
    "adversary_rate": 1e-2,
    "adversary_optimizer": "adamw",
    "adversary_units": 64,
    "adversary_whitens": None,
}


@dataclass(frozen=True)
class MethodEntry:
    """A method's title, summary and class. ``defaults`` has its settings other than ``by``."""

    title: str
    summary: str
    location: str
    is_from_paper: bool
    defaults: dict[str, Any] = field(default_factory=dict)

    @property
    def has_adversary(self) -> bool:
        return "adversary_rate" in self.defaults


METHODS = {
    UNMITIGATED: MethodEntry("ERM", "Trains on the notes alone.", "erm:Method", True),
    "adversarial": MethodEntry(
        "Adversarial",
        "Trains the encoder to hide the attribute from a predictor.",
        "adversarial:Adversarial",
        True,
        _ADVERSARY,
    ),
    "ncal1": MethodEntry(
        "NCAL 1",
        "Hides the attribute from a predictor that is also told the true notes.",
        "ncal:TrueNotes",
        True,
        _ADVERSARY,
    ),
    "ncal2": MethodEntry(
        "NCAL 2",
        "Hides the attribute from a predictor that is also told the predicted notes.",
        "ncal:PredictedNotes",
        True,
        _ADVERSARY,
    ),
    "domain_independent": MethodEntry(
        "Domain-independent",
        "Trains a note head for each group, and transcribes with their mean.",
        "domain_independent:MeanOfHeads",
        True,
    ),
    "domain_independent_calibrated": MethodEntry(
        "Domain-independent, calibrated",
        "Trains a note head for each group, and transcribes with the singer's own.",
        "domain_independent:OwnHead",
        True,
    ),
    "balanced_sampling": MethodEntry(
        "Balanced sampling",
        "Draws every group equally often.",
        "balanced_sampling:BalancedSampling",
        False,
    ),
    "group_dro": MethodEntry(
        "Group DRO",
        "Gives more and more weight to the groups whose loss is highest.",
        "group_dro:GroupDro",
        False,
        {"strength": 1.0},
    ),
    "pitch_balancing": MethodEntry(
        "Pitch balancing",
        "Transposes clips so that all groups sing the same pitches.",
        "pitch_balancing:PitchBalancing",
        False,
    ),
}


def method_class(name: str) -> "type[Method]":
    return resolve_name(f"{__name__}.{METHODS[name].location}")
