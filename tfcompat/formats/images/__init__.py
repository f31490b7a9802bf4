"""Image files as arrays of [height, width, channels], with the pixels that TensorFlow gives."""

from tfcompat.formats.images.bitmaps import decode_bmp, decode_gif, decode_webp
from tfcompat.formats.images.opening import LARGEST, ImageError, kind_of

__all__ = ["LARGEST", "ImageError", "decode_bmp", "decode_gif", "decode_webp", "kind_of"]
