"""Points JAX's compilation cache at a bounded folder, so that a second launch compiles nothing."""

from __future__ import annotations

import contextlib
import hashlib
import os
import platform
from pathlib import Path

MOST_BYTES = 1 << 30


def _processor() -> str:
    """A home folder may be shared by machines, and code for one processor can crash on another."""
    description = platform.machine()
    with contextlib.suppress(OSError), open("/proc/cpuinfo") as lines:
        description += next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return hashlib.sha256(description.encode()).hexdigest()[:12]


def settings() -> dict[str, str]:
    """Environment variables for JAX; none if the user has a cache of their own, or ours cannot be used."""
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return {}
    try:
        home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(os.environ.get("TFCOMPAT_CACHE_DIR") or Path(home, "tfcompat"), _processor()).absolute()
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except (OSError, RuntimeError):
        return {}
    # The entries are machine code, so no one else may be able to write them.
    is_shared = os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022)
    if is_shared or not os.access(folder, os.W_OK):
        return {}
    return {
        "JAX_COMPILATION_CACHE_DIR": str(folder),
        "JAX_COMPILATION_CACHE_MAX_SIZE": str(MOST_BYTES),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
    }
