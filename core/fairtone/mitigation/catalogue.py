"""The mitigation methods by name."""

from typing import Any

from fairtone.errors import InputError, suggest
from fairtone.mitigation.adversarial import Adversarial, Ncal1, Ncal2
from fairtone.mitigation.erm import Method
from fairtone.mitigation.group_dro import GroupDro

METHOD_CLASSES: dict[str, type[Method]] = {
    "erm": Method,
    "group_dro": GroupDro,
    "adversarial": Adversarial,
    "ncal1": Ncal1,
    "ncal2": Ncal2,
}


def create(name: str, groups: int, **options: Any) -> Method:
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
    if name not in METHOD_CLASSES:
        raise InputError(f"There is no method '{name}'. {suggest(name, METHOD_CLASSES)}")
    if not isinstance(groups, int) or groups < 1:
        raise InputError(f"'groups' is {groups!r}. Give the number of groups, as in groups=2.")
    return METHOD_CLASSES[name](groups, **options)
