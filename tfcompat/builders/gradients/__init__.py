"""tf.gradients and its kin. Importing this registers the gradients of branches and loops."""

from tfcompat.builders.gradients import branches, loops
from tfcompat.builders.gradients.api import AggregationMethod, UnconnectedGradients, gradients, hessians
from tfcompat.builders.gradients.custom import custom_gradient

__all__ = [
    "AggregationMethod",
    "UnconnectedGradients",
    "branches",
    "custom_gradient",
    "gradients",
    "hessians",
    "loops",
]
