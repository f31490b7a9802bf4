"""The image functions that `scipy.misc` had until SciPy 1.2. They need Pillow, as they did then."""

from __future__ import annotations

from typing import Any

import numpy as np

_FILTERS = {"nearest": "NEAREST", "lanczos": "LANCZOS", "bilinear": "BILINEAR"}
_FILTERS |= {"bicubic": "BICUBIC", "cubic": "BICUBIC"}
_MODES = {3: ("RGB", "YCbCr"), 4: ("RGBA", "CMYK")}


def _pillow() -> Any:
    from PIL import Image

    return Image


def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0) -> np.ndarray:
    """Stretches [cmin, cmax], by default the data's range, over [low, high]. Bytes pass unchanged."""
    if data.dtype == np.uint8:
        return data
    if not 0 <= low <= high <= 255:
        raise ValueError(f"0 <= low <= high <= 255 must hold; got low={low}, high={high}")
    cmin = data.min() if cmin is None else cmin
    cmax = data.max() if cmax is None else cmax
    if cmax < cmin:
        raise ValueError(f"cmax={cmax} is below cmin={cmin}")
    gain = float(high - low) / float((cmax - cmin) or 1)
    return (np.clip((data - cmin) * gain + low, low, high) + 0.5).astype(np.uint8)


def toimage(
    arr: Any,
    high: int = 255,
    low: int = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: Any = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Any:
    data = np.asarray(arr)
    if pal is not None or mode in ("P", "1", "I"):
        raise NotImplementedError("tfcompat's scipy.misc.toimage lacks `pal` and the modes P, 1 and I")
    if np.iscomplexobj(data):
        raise ValueError("a complex array is not an image")
    if data.ndim == 2 and mode == "F":
        return _pillow().fromarray(data.astype(np.float32))
    modes: tuple[str, ...] = ("L",) if data.ndim == 2 else ()
    if data.ndim == 3:
        if channel_axis is None:  # The first axis of length 3, or failing that of length 4.
            channel_axis = next((data.shape.index(n) for n in _MODES if n in data.shape), -1)
        data = np.moveaxis(data, channel_axis, -1)
        modes = _MODES.get(data.shape[-1], ())
    if not modes or mode not in (None, *modes):
        raise ValueError(f"an array of shape {np.shape(arr)} is not an image of mode {mode}")
    pixels = bytescale(data, cmin, cmax, high, low)
    return _pillow().frombytes(mode or modes[0], (data.shape[1], data.shape[0]), pixels.tobytes())


def fromimage(im: Any, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode not in (None, im.mode):
        im = im.convert(mode)
    if flatten or im.mode == "1":
        im = im.convert("F" if flatten else "L")
    return np.array(im)


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    with _pillow().open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> np.ndarray:
    """`size` is (height, width), a fraction, or as an integer a percentage."""
    image = toimage(arr, mode=mode)
    if np.ndim(size) == 0:
        fraction = size / 100.0 if isinstance(size, int | np.integer) else size
        size = image.height * fraction, image.width * fraction
    return fromimage(image.resize((int(size[1]), int(size[0])), getattr(_pillow(), _FILTERS[interp])))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> np.ndarray:
    return fromimage(toimage(arr).rotate(angle, getattr(_pillow(), _FILTERS[interp])))
