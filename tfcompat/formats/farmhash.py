"""FarmHash's 64-bit fingerprint, which fixes the buckets of hashed features."""

from __future__ import annotations

import struct

_MASK = 2**64 - 1
_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_CAT_MULTIPLIER = 0xC6A4A7935BD1E995


def _rotate(x: int, bits: int) -> int:
    x &= _MASK
    return x >> bits | x << 64 - bits & _MASK


def _fold(x: int) -> int:
    x &= _MASK
    return x ^ x >> 47


def _mix(u: int, v: int, multiplier: int) -> int:
    return _fold((v ^ _fold((u ^ v) * multiplier)) * multiplier) * multiplier & _MASK


def _words(data: bytes, start: int, count: int) -> tuple[int, ...]:
    return struct.unpack_from(f"<{count}Q", data, start)


def _up_to_16(data: bytes, multiplier: int) -> int:
    size = len(data)
    if size >= 8:
        a, b = _words(data, 0, 1)[0] + _K2, _words(data, size - 8, 1)[0]
        return _mix(_rotate(b, 37) * multiplier + a, (_rotate(a, 25) + b) * multiplier, multiplier)
    if size >= 4:
        first, last = int.from_bytes(data[:4], "little"), int.from_bytes(data[-4:], "little")
        return _mix(size + (first << 3), last, multiplier)
    if size:
        return _fold((data[0] + (data[size // 2] << 8)) * _K2 ^ (size + (data[-1] << 2)) * _K0) * _K2 & _MASK
    return _K2


def _up_to_64(data: bytes, multiplier: int) -> int:
    size = len(data)
    (a, b), (d, c) = _words(data, 0, 2), _words(data, size - 16, 2)
    a, c, d = a * (_K1 if size <= 32 else _K2), c * multiplier, d * _K2
    y = _rotate(a + b, 43) + _rotate(c, 30) + d
    z = _mix(y, a + _rotate(b + _K2, 18) + c, multiplier)
    if size <= 32:
        return z
    (e, f), (g, h) = _words(data, 16, 2), _words(data, size - 32, 2)
    e, g, h = e * multiplier, (y + g) * multiplier, (z + h) * multiplier
    return _mix(_rotate(e + f, 43) + _rotate(g, 30) + h, e + _rotate(f + a, 18) + g, multiplier)


def _absorb(words: tuple[int, ...], a: int, b: int) -> tuple[int, int]:
    first = a + words[0]
    total = first + words[1] + words[2]
    return (total + words[3]) & _MASK, (
        _rotate(b + first + words[3], 21) + _rotate(total, 44) + first
    ) & _MASK


def _long(data: bytes) -> int:
    size = len(data)
    y = 81 * _K1 + 113
    x, z = 81 * _K2 + _words(data, 0, 1)[0], _fold(y * _K2 + 113) * _K2
    v = w = (0, 0)
    multiplier, weight = _K1, 1
    for start in range(0, size, 64):
        if size - start <= 64:  # The last block overlaps the one before, and is mixed harder.
            start, multiplier, weight = size - 64, _K1 + ((z & 0xFF) << 1), 9
            v = (v[0] + w[0] + (size - 1) % 64, v[1])
            w = (w[0] + (size - 1) % 64 + v[0], w[1])
        block = _words(data, start, 8)
        x = _rotate(x + y + v[0] + block[1], 37) * multiplier ^ w[1] * weight
        y = _rotate(y + v[1] + block[6], 42) * multiplier + v[0] * weight + block[5]
        z = _rotate(z + w[0], 33) * multiplier
        v, w = _absorb(block[:4], v[1] * multiplier, x + w[0]), _absorb(block[4:], z + w[1], y + block[2])
        x, z = z, x
    first = _mix(v[0], w[0], multiplier) + _fold(y) * _K0 + z
    return _mix(first, _mix(v[1], w[1], multiplier) + x, multiplier)


def fingerprint64(data: bytes) -> int:
    if len(data) > 64:
        return _long(data)
    return (_up_to_16 if len(data) <= 16 else _up_to_64)(data, _K2 + 2 * len(data))


def fingerprint_cat64(first: int, second: int) -> int:
    """One fingerprint for an ordered pair of them."""
    mixed = first ^ _CAT_MULTIPLIER ^ _fold(second * _CAT_MULTIPLIER) * _CAT_MULTIPLIER
    return _fold(_fold(mixed * _CAT_MULTIPLIER) * _CAT_MULTIPLIER)
