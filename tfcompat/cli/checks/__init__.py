"""The parts of `tfcompat check`."""
