"""The 64-bit string hashes besides FarmHash that saved models depend on."""

from __future__ import annotations

import struct

_MASK = 2**64 - 1
_MURMUR_MULTIPLIER = 0xC6A4A7935BD1E995
_MURMUR_SEED = 0xDECAFCAFFE
_SIP_START = struct.unpack(">4Q", b"somepseudorandomlygeneratedbytes")


def _words_and_tail(data: bytes) -> tuple[tuple[int, ...], int]:
    whole = len(data) // 8
    return struct.unpack_from(f"<{whole}Q", data), int.from_bytes(data[whole * 8 :], "little")


def _scramble(x: int) -> int:
    x = x * _MURMUR_MULTIPLIER & _MASK
    return x ^ x >> 47


def hash64(data: bytes, seed: int = _MURMUR_SEED) -> int:
    """MurmurHash64A, by default with TensorFlow's seed."""
    words, tail = _words_and_tail(data)
    state = seed ^ len(data) * _MURMUR_MULTIPLIER & _MASK
    for word in words:
        state = (state ^ _scramble(word) * _MURMUR_MULTIPLIER) * _MURMUR_MULTIPLIER & _MASK
    if len(data) % 8:
        state = (state ^ tail) * _MURMUR_MULTIPLIER & _MASK
    return _scramble(state ^ state >> 47)


def combine64(first: int, second: int) -> int:
    return (first ^ second + 0x9E3779B97F4A7800 + (first << 10) + (first >> 4)) & _MASK


def _turn(x: int, bits: int) -> int:
    return (x << bits | x >> 64 - bits) & _MASK


def _sip_rounds(a: int, b: int, c: int, d: int, rounds: int) -> tuple[int, int, int, int]:
    for _ in range(rounds):
        for left, right in ((13, 16), (17, 21)):
            a, c = a + b & _MASK, c + d & _MASK
            a, b, c, d = c, _turn(b, left) ^ a, _turn(a, 32), _turn(d, right) ^ c
    return a, b, c, d


def siphash(data: bytes, key0: int, key1: int) -> int:
    """SipHash-2-4 (Aumasson and Bernstein, 2012)."""
    words, tail = _words_and_tail(data)
    a, b, c, d = (start ^ key & _MASK for start, key in zip(_SIP_START, (key0, key1) * 2, strict=True))
    for word in (*words, tail | len(data) % 256 << 56):
        a, b, c, d = _sip_rounds(a, b, c, d ^ word, 2)
        a ^= word
    a, b, c, d = _sip_rounds(a, b, c ^ 0xFF, d, 4)
    return a ^ b ^ c ^ d
