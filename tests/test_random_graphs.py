"""The compiled path, the host path and eager mode agree on random programs."""

import pytest
from random_graphs import Program, differences

from tfcompat.runtime import policy


@pytest.mark.parametrize("seed", range(40))
def test_the_paths_agree(seed, monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "never")
    on_host = Program(seed).in_session()
    assert len(on_host) == 18 and differences(Program(seed).eagerly(), on_host) == []
    if seed < 6:  # Compiling takes seconds.
        monkeypatch.setattr(policy, "compile_mode", "always")
        assert differences(Program(seed).in_session(), on_host) == []
