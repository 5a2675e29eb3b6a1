from .augmentation import Augmentation as Augmentation
from .catalogue import create as create
from .domain_independent import DomainIndependentHead as DomainIndependentHead
from .sampling import BalancedSampler as BalancedSampler
