"""Image files. Checksums stand for the pixels, which must be TensorFlow's exactly."""

import struct
import zlib

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
image = tf.image
# Two frames of 1 x 1, red and then green.
GIF = b"GIF89a\1\0\1\0\x80\0\0\xff\0\0\0\xff\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0,\0\0\0\0\1\0\1\0\0\2\2L\1\0;"


def run(fetches):
    return tf.Session().run(fetches)


def noise(*shape):
    return np.random.RandomState(0).randint(0, 256, shape).astype(np.uint8)


def digests(tensors):
    return [(list(x.shape), x.dtype.name, zlib.crc32(x.tobytes())) for x in run(tensors)]


def png(width, rows, bits, color, **extra):
    chunks = [("IHDR", struct.pack(">IIBB3x", width, len(rows), bits, color))] + sorted(extra.items())
    chunks += [("IDAT", zlib.compress(b"".join(b"\0" + row for row in rows))), ("IEND", b"")]
    bodies = [name.encode() + body for name, body in chunks]
    framed = [struct.pack(">I", len(x) - 4) + x + struct.pack(">I", zlib.crc32(x)) for x in bodies]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def bmp(height, bits):
    return b"BM" + struct.pack("<8xIIiiHH24x", 54, 40, 3, height, 1, bits) + bytes(range(24))


def case_png_channels_and_depths():
    files = [image.encode_png(noise(3, 4, n)) for n in (1, 2, 3, 4)]
    files += [png(4, [noise(8 * n).tobytes()], 16, color) for n, color in enumerate((0, 4, 2, 6), 1)]
    files += [
        png(3, [b"\xa0"], 1, 0),
        png(2, [b"\x3c"], 4, 0),
        png(2, [b"\1\0"], 8, 3, PLTE=b"abcxyz"),
        png(2, [b"\1\0"], 8, 3, PLTE=b"abcxyz", tRNS=b"\7"),
        png(2, [b"abcxyz"], 8, 2, tRNS=b"\0a\0b\0c"),
    ]
    options = [(0, tf.uint8), (1, tf.uint8), (3, tf.uint8), (4, tf.uint8), (0, tf.uint16), (1, tf.uint16)]
    return [digests([image.decode_png(file, *each) for each in options]) for file in files]


def case_jpeg():
    color = noise(21, 35, 3)
    files = run(
        [
            image.encode_jpeg(color),
            image.encode_jpeg(color[:16, :32], quality=40, progressive=True, density_unit="cm", x_density=7),
            image.encode_jpeg(color, chroma_downsampling=False, optimize_size=True, xmp_metadata="note"),
            image.encode_jpeg(color[..., :1]),
            image.encode_jpeg(color[:3, :3]),
        ]
    )
    options = [{}, {"channels": 1}, {"channels": 3}, {"ratio": 2}, {"ratio": 8}, {"fancy_upscaling": False}]
    options.append({"dct_method": "INTEGER_ACCURATE"})
    decoded = [digests([image.decode_jpeg(file, **each) for each in options]) for file in files]
    others = [image.decode_and_crop_jpeg(files[0], [2, 5, 9, 20]), image.adjust_jpeg_quality(color, 30)]
    others += [image.random_jpeg_quality(color, 10, 90, seed=1), image.decode_png(files[0])]
    facts = run([image.extract_jpeg_shape(files[3]), image.is_jpeg(files[0]), image.is_jpeg(GIF)])
    return [zlib.crc32(file) for file in files], decoded, digests(others), facts


def case_gif_bmp_and_any():
    files = [GIF, bmp(2, 24), bmp(-2, 32), png(1, [b"abc"], 8, 2)]
    decoded = [
        image.decode_gif(GIF),
        image.decode_bmp(bmp(2, 8)),
        image.decode_image(GIF, expand_animations=False),
    ]
    decoded += [image.decode_image(file, dtype=t) for file in files for t in (tf.uint8, tf.float32)]
    shapes = [image.decode_jpeg("", 3).shape.as_list(), decoded[0].shape.as_list(), decoded[3].shape.ndims]
    return run(decoded), shapes


def case_bad_files():
    jpeg, whole = run([image.encode_jpeg(noise(40, 40, 3)), image.encode_png(noise(9, 9, 3))])
    refused = [
        image.decode_jpeg(b""),
        image.decode_jpeg(jpeg[:900]),
        image.decode_jpeg(jpeg, 4),
        image.decode_jpeg(jpeg, ratio=3),
        image.decode_jpeg(GIF),
        image.decode_and_crop_jpeg(jpeg, [30, 0, 11, 5]),
        image.decode_png(whole[:100]),
        image.decode_png(png(2**30, [b""], 8, 2)),
        image.decode_gif(GIF[:20]),
        image.decode_bmp(bmp(9, 24)),
        image.decode_image(b"just some text"),
        image.encode_jpeg(noise(2, 2, 4)),
        image.encode_png(noise(2, 2, 5)),
    ]
    return [raises(run, each) for each in refused]
