"""The package metadata of `tensorflow`, for libraries that check its version before importing it."""

from __future__ import annotations

import importlib.metadata
from pathlib import Path
from typing import Any

from tfcompat.toolkits.platform import version


class TensorFlowDistribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        files = {
            "METADATA": f"Metadata-Version: 2.1\nName: tensorflow\nVersion: {version.VERSION}\n"
            "Summary: Provided by tfcompat\n",
            "top_level.txt": "tensorflow\n",
        }
        return files.get(filename)

    def locate_file(self, path: Any) -> Path:
        return Path(__file__).parents[2] / path
