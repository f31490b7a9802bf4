"""File formats and hashes: bytes in, bytes out."""
