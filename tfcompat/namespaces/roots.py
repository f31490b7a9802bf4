"""The root of each api, so that a table can give a public name a second path."""

from __future__ import annotations

from tfcompat.namespaces.modules import namespace

v1, v2 = namespace(1, ""), namespace(2, "")
