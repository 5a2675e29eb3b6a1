"""The mitigation methods by name, for recipes and for `create`. Torch loads on first use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from inspect import getfullargspec
from numbers import Integral
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from fairtone.errors import InputError, suggest

if TYPE_CHECKING:
    from fairtone.mitigation.erm import Method

UNMITIGATED, AUGMENTATION, PITCH_BALANCING = "erm", "augmentation", "pitch_balancing"
_ADVERSARY = {
    "strength": 3.0,
    "adversary_rate": 1e-2,
    "adversary_optimizer": "adamw",
    "adversary_units": 64,
    "adversary_whitens": True,
    "skips_unlabelled_clips": None,
}
_OPTIONS_BY_KEY = {
    "strength": "strength",
    "adversary_rate": "learning_rate",
    "adversary_optimizer": "optimizer",
    "adversary_units": "units",
    "adversary_whitens": "whitens",
}


@dataclass(frozen=True)
class MethodEntry:
    title: str
    summary: str
    defaults: dict[str, Any] = field(default_factory=dict)
    """Its keys in a recipe, other than ``by``."""
    loss: str | None = None
    """Its `Method`, as ``module:class`` in this package. With None it trains on the mean loss."""
    balances: bool = False
    """Whether it draws every group equally often."""
    heads: Literal["mean", "own"] | None = None
    """If each group has a head: whether a clip is scored with their mean or with its own."""

    @property
    def has_adversary(self) -> bool:
        return "adversary_rate" in self.defaults

    @property
    def options(self) -> set[str]:
        """What its `Method` takes by keyword, with what that passes on to its bases."""
        kinds = resolve_name(f"{__package__}.{self.loss}").__mro__
        return {name for kind in kinds for name in getfullargspec(kind.__init__).kwonlyargs}

    def build(self, groups: Any, settings: Mapping[str, Any], **options: Any) -> "Method":
        """Make its loss from a recipe's ``settings``, which the class's ``options`` override."""
        if self.loss is None:
            return METHODS[UNMITIGATED].build(groups, {})
        keys = self.defaults.keys() & _OPTIONS_BY_KEY.keys()
        options = {_OPTIONS_BY_KEY[key]: settings[key] for key in keys} | options
        return resolve_name(f"{__package__}.{self.loss}")(groups, **options)


METHODS = {
    UNMITIGATED: MethodEntry(
        "ERM", "Minimises the mean loss, with no mitigation.", loss="erm:Method"
    ),
    "adversarial": MethodEntry(
        "Adversarial",
        "Trains the encoder to hide the attribute from a predictor.",
        _ADVERSARY,
        loss="adversarial:Adversarial",
    ),
    "ncal1": MethodEntry(
        "NCAL 1",
        "Hides the attribute from a predictor that is also told the true labels.",
        _ADVERSARY,
        loss="adversarial:Ncal1",
    ),
    "ncal2": MethodEntry(
        "NCAL 2",
        "Hides the attribute from a predictor that is also told the model's predictions.",
        _ADVERSARY,
        loss="adversarial:Ncal2",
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
        loss="group_dro:GroupDro",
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


def create(name: str, groups: int, **options: Any) -> "Method":
    """Create a mitigation method: a torch module that turns each example's loss into one loss.

    Call it as ``method(losses, groups, features=None, labels=None, logits=None, head=None,
    mask=None)``. Every method takes all of these, and uses those that it needs.

    Parameters
    ----------
    name
        ``erm``, ``group_dro``, ``adversarial``, ``ncal1`` or ``ncal2``.
    groups
        The number of groups. Examples name theirs from 0, or as -1 if it is unknown.
    **options
        ``strength`` is the weight of an adversary's loss, or the step size of group DRO in units
        of 0.05. The three adversarial methods also take ``learning_rate``, ``units`` and
        ``whitens``. ``ncal1`` takes ``classes``, if its labels are class numbers above 255.

    Returns
    -------
    torch.nn.Module
        It trains itself, so it needs no optimiser. Its ``state_dict`` holds all that it learns.

    Examples
    --------
    >>> import torch
    >>> import fairtone
    >>> method = fairtone.mitigation.create("erm", groups=2)
    >>> method(torch.tensor([1.0, 3.0]), torch.tensor([0, 1]))
    tensor(2.)
    """
    losses = {key: entry for key, entry in METHODS.items() if entry.loss}
    if name not in losses:
        raise InputError(f"There is no method '{name}'. {suggest(name, losses)}")
    if not isinstance(groups, Integral) or groups < 1:
        raise InputError(f"'groups' is {groups!r}. Give the number of groups, as in groups=2.")
    for option in sorted(options.keys() - losses[name].options):
        hint = suggest(option, losses[name].options) if losses[name].options else "It has none."
        raise InputError(f"The method '{name}' has no option '{option}'. {hint}")
    if not options.get("strength", 0) >= 0:
        raise InputError(f"'strength' is {options['strength']!r}. Give 0 or more.")
    return losses[name].build(int(groups), losses[name].defaults, **options)
