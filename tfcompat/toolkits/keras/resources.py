"""The class by which Keras 3 finds the tables that an exported model needs."""

from __future__ import annotations

import abc

from tfcompat.builders.lookup.static import LookupInterface
from tfcompat.framework.locations import unsupported


class TrackableResource(abc.ABC):  # noqa: B024
    """Lookup tables are its only instances."""

    def __init__(self, device: str = "") -> None:
        raise unsupported("subclasses of tf.saved_model.experimental.TrackableResource")


TrackableResource.register(LookupInterface)
