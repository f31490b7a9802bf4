"""SaveOptions and LoadOptions."""

from __future__ import annotations

import dataclasses
from typing import Any

from tfcompat.framework.locations import unsupported


def _check_policy(policy: Any) -> None:
    """There is one device and no distributed variable, so every policy writes the same."""
    names = ("none", "save_variable_devices", "expand_distributed_variables")
    if str(getattr(policy, "value", policy)).lower() not in names:
        raise ValueError(f"Received invalid VariablePolicy value: {policy}.")


@dataclasses.dataclass
class SaveOptions:
    """`experimental_io_device` only places the writing, and no op of ours is in a namespace."""

    namespace_whitelist: Any = None
    save_debug_info: bool = False
    function_aliases: Any = None
    experimental_debug_stripper: bool = False
    experimental_io_device: Any = None
    experimental_variable_policy: Any = None
    experimental_custom_gradients: bool | None = True
    experimental_image_format: bool = False
    experimental_skip_saver: bool = False
    experimental_sharding_callback: Any = None
    extra_tags: Any = None

    def __post_init__(self) -> None:
        _check_policy(self.experimental_variable_policy)
        if not isinstance(self.namespace_whitelist, list | None):
            raise TypeError(f"`namespace_whitelist` must be a list of strings: {self.namespace_whitelist!r}")
        for name in (
            "save_debug_info",
            "experimental_debug_stripper",
            "experimental_image_format",
            "experimental_sharding_callback",
        ):
            if getattr(self, name):
                raise unsupported(f"SaveOptions({name}=...)")


@dataclasses.dataclass
class LoadOptions:
    allow_partial_checkpoint: bool = False
    experimental_io_device: Any = None
    experimental_skip_checkpoint: bool = False
    experimental_variable_policy: Any = None
    experimental_load_function_aliases: bool = False

    def __post_init__(self) -> None:
        _check_policy(self.experimental_variable_policy)
