"""The methods that a recipe can name, and which parts of `fairtone.mitigation` each uses."""

from dataclasses import dataclass, field
from typing import Any, Literal

UNMITIGATED, AUGMENTATION, PITCH_BALANCING = "erm", "augmentation", "pitch_balancing"
_ADVERSARY = {
    "strength": 1.0,
    "adversary_rate": 1e-2,
    "adversary_optimizer": "adamw",
    "adversary_units": 64,
    "adversary_whitens": None,
    "skips_unlabelled_clips": None,
}


@dataclass(frozen=True)
class MethodEntry:
    title: str
    summary: str
    defaults: dict[str, Any] = field(default_factory=dict)
    """Its settings other than ``by``."""
    loss: str = UNMITIGATED
    """The name that `fairtone.mitigation.create` knows its loss by."""
    balances: bool = False
    """Whether it draws every group equally often."""
    heads: Literal["mean", "own"] | None = None
    """If each group has a head: whether a clip is scored with their mean or with its own."""

    @property
    def has_adversary(self) -> bool:
        return "adversary_rate" in self.defaults


METHODS = {
    UNMITIGATED: MethodEntry("ERM", "Minimises the mean loss, with no mitigation."),
    "adversarial": MethodEntry(
        "Adversarial",
        "Trains the encoder to hide the attribute from a predictor.",
        _ADVERSARY,
        loss="adversarial",
    ),
    "ncal1": MethodEntry(
        "NCAL 1",
        "Hides the attribute from a predictor that is also told the true labels.",
        _ADVERSARY,
        loss="ncal1",
    ),
    "ncal2": MethodEntry(
        "NCAL 2",
        "Hides the attribute from a predictor that is also told the model's predictions.",
        _ADVERSARY,
        loss="ncal2",
    ),
    "domain_independent": MethodEntry(
        "Domain-independent", "Trains a head for each group, and uses their mean.", heads="mean"
    ),
    "domain_independent_calibrated": MethodEntry(
        "Domain-independent, calibrated",
        "Trains a head for each group, and uses the speaker's own.",
        heads="own",
    ),
    "balanced_sampling": MethodEntry(
        "Balanced sampling", "Draws every group equally often.", balances=True
    ),
    "group_dro": MethodEntry(
        "Group DRO",
        "Gives more and more weight to the groups whose loss is highest.",
        {"strength": 1.0},
        loss="group_dro",
        balances=True,
    ),
    PITCH_BALANCING: MethodEntry(
        "Pitch balancing", "Transposes clips so that all groups sing the same pitches."
    ),
    AUGMENTATION: MethodEntry(
        "Augmentation",
        "Varies formants, pitch, level and noise as far as the groups differ in them.",
        {"strength": 1.0, "properties": ("formants", "pitch", "level", "noise")},
    ),
}
