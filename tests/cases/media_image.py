"""tf.image, without the resizes and the file formats."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
image = tf.image
BOXES = [[0, 0, 1, 1], [0, 0.1, 1, 1.1], [1, 0.5, 0, 0], [0, 10, 1, 11], [0, 0.6, 1, 1.6], [2, 2, 3, 3]]
SCORES = [0.9, 0.75, 0.6, 0.95, 0.5, 0.3]


def pixels(*shape):
    return np.random.RandomState(sum(shape)).rand(*shape).astype(np.float32)


def run(fetches, feed=None):
    return tf.Session().run(fetches, feed)


def shaped(tensors, feed=None):
    return [x.shape.as_list() if x.shape.ndims is not None else None for x in tensors], run(tensors, feed)


def moves(x):
    return [
        image.flip_left_right(x),
        image.flip_up_down(x),
        image.transpose(x),
        image.central_crop(x, 0.5),
        image.crop_to_bounding_box(x, 1, 2, 2, 3),
        image.pad_to_bounding_box(x, 1, 0, 5, 6),
        image.resize_image_with_crop_or_pad(x, 6, 2),
        image.resize_image_with_pad(x, 4, 4),
    ]


def case_geometry():
    x, k = tf.placeholder(tf.int32, [None, None, None, 1]), tf.placeholder(tf.int32, [])
    one = np.arange(15, dtype=np.int32).reshape(3, 5, 1)
    turns = run([image.rot90(one, n) for n in (-1, 1, 2, 4)] + [image.rot90(x, k)], {x: one[None], k: 7})
    return shaped(moves(tf.constant(one))), shaped(moves(x), {x: one[None]}), turns


def case_geometry_errors():
    x, one = tf.placeholder(tf.float32, [None, None, 1]), pixels(3, 5, 1)
    return [
        raises(image.flip_left_right, one[0]),
        raises(image.central_crop, tf.constant(one), 0),
        raises(image.crop_to_bounding_box, one, 2, 0, 2, 2),
        raises(image.pad_to_bounding_box, one, 0, 1, 3, 5),
        raises(image.resize_image_with_crop_or_pad, one, 0, 1),
        raises(run, image.crop_to_bounding_box(x, 2, 0, 2, 2), {x: one}),
        raises(image.random_hue, one, 0.6),
        raises(image.random_contrast, one, 1, 1),
    ]


def case_seeded_augmentation():
    tf.set_random_seed(1)
    x = image.random_flip_left_right(tf.random_crop(pixels(4, 4, 3), [2, 3, 3]))
    x = image.random_flip_up_down(image.resize_image_with_crop_or_pad(x, 2, 2))
    x = image.random_contrast(image.random_brightness(x, 0.2), 0.5, 1.5)
    x = image.per_image_standardization(image.random_saturation(image.random_hue(x, 0.3), 0.5, 2))
    batch = image.random_flip_left_right(pixels(6, 1, 2, 1))
    free = tf.placeholder_with_default(pixels(1, 2, 1), [None, None, 1])
    free = image.random_brightness(image.random_flip_left_right(free), 0.5)
    sess = tf.Session()
    return [sess.run([x, batch, free]) for _ in range(4)]


def case_colors():
    floats = pixels(2, 2, 3)
    floats[0, 0] = 0.5
    results = []
    for x in (floats, floats * 3 - 1, (floats * 255).astype(np.uint8)):
        x = tf.constant(x)
        results += [
            image.adjust_brightness(x, 0.3),
            image.adjust_contrast(x, 2.0),
            image.adjust_hue(x, -0.27),
        ]
        results += [image.adjust_saturation(x, 1.7), image.adjust_gamma(x, 2, 0.9), image.rgb_to_grayscale(x)]
        results += [image.per_image_standardization(x), image.grayscale_to_rgb(x[..., :1])]
    spaces = (
        image.rgb_to_hsv,
        image.hsv_to_rgb,
        image.rgb_to_yiq,
        image.yiq_to_rgb,
        image.rgb_to_yuv,
        image.yuv_to_rgb,
    )
    return shaped(results + [convert(floats) for convert in spaces])


def case_dtypes():
    sources = [np.uint8([0, 1, 255]), np.int32([0, 2**24, 2**31 - 1]), np.float32([0, 0.5, 1])]
    targets = (tf.uint8, tf.int16, tf.int32, tf.float32, tf.float64)
    converted = [image.convert_image_dtype(x, t) for x in sources[:2] for t in targets]
    converted += [image.convert_image_dtype(sources[2], t) for t in (tf.uint8, tf.uint16, tf.float16)]
    return run(converted + [image.convert_image_dtype([-1.0, 2.0], tf.uint8, True)])


def case_crop_and_resize():
    x = tf.constant(pixels(2, 4, 6, 1))
    boxes = tf.constant([[0.1, 0.23, 0.8, 0.9], [0.9, -0.3, 0.2, 1.2], [0, 0, 1, 1]])
    crops = [image.crop_and_resize(x, boxes, [1, 0, 1], [2, 3], m, 7) for m in ("bilinear", "nearest")]
    crops.append(image.crop_and_resize(tf.cast(x * 9, tf.uint8), boxes, [1, 0, 1], [1, 1]))
    grads = tf.gradients(crops[0] ** 2, [x, boxes]) + tf.gradients(crops[1] ** 2, x)
    fed = tf.placeholder(tf.float32, [1, 4])
    edges = [image.crop_and_resize(tf.ones([1, 30, 1, 1]), fed, [0], [n, 1])[0, -1] for n in range(2, 30, 3)]
    return (
        shaped(crops + grads),
        run(tf.stack(edges), {fed: [[0.1, 0, 1, 1]]}),
        raises(run, image.crop_and_resize(x, boxes, [0, 0, 2], [1, 1])),
        run(image.extract_glimpse(x, [2, 3], [[0.0, 0.0], [0.2, -0.3]])),
    )


def case_non_max_suppression():
    several = np.reshape(BOXES, [1, 6, 1, 4]).astype(np.float32), pixels(1, 6, 2)
    return shaped(
        [
            image.non_max_suppression(BOXES, SCORES, 9),
            image.non_max_suppression(BOXES, SCORES, 9, 0.9, 0.5),
            image.non_max_suppression(BOXES, SCORES, 9, 0.0),
            *image.non_max_suppression_padded(BOXES, SCORES, 7, pad_to_max_output_size=True),
            *image.non_max_suppression_with_scores(BOXES, SCORES, 9, 1.0, 0.2, 0.5),
            *image.non_max_suppression_with_scores(BOXES, SCORES, 9, 0.7, 0.2, 0.5),
            image.non_max_suppression_overlaps(
                np.maximum(pixels(6, 6), np.eye(6, dtype="f")), SCORES, 4, 0.7
            ),
            *image.combined_non_max_suppression(*several, 3, 8),
            *image.combined_non_max_suppression(*several, 2, 8, pad_per_class=True, clip_boxes=False),
        ]
    ), raises(run, image.non_max_suppression(BOXES, SCORES, 9, 1.5))


def case_sampled_and_drawn_boxes():
    sample, sess = image.sample_distorted_bounding_box, tf.Session()
    none = np.zeros([1, 0, 4], np.float32)
    windows = [
        list(sample([40, 70, 3], [[[0.1, 0.2, 0.5, 0.9]]], 3, 4, 0.8)),
        list(sample([90, 31, 1], none, 1, area_range=[0.1, 0.3], use_image_if_no_bounding_boxes=True)),
    ]
    boxes = [[[0, 0, 1, 0.5], [0.4, 0.4, 1.5, 0.9], [-0.9, 0.8, 0.3, 2]]]
    drawn = [image.draw_bounding_boxes(tf.fill([1, 4, 5, depth], 0.25), boxes) for depth in (1, 3)]
    drawn.append(image.draw_bounding_boxes(tf.zeros([1, 4, 5, 1]), boxes, colors=[[2.0], [3.0]]))
    return [sess.run(windows) for _ in range(6)], raises(run, sample([4, 4, 1], none)), run(drawn)


def case_measures():
    a = tf.placeholder(tf.float32, [None, 13, 14, 2])
    b, small = tf.constant(pixels(2, 13, 14, 2) ** 2), tf.constant(pixels(1, 3, 3, 1))
    whole = [tf.cast(x * 255, tf.uint8) for x in (a, b)]
    similarity = image.ssim(a, b, 1.0)
    results = [
        image.psnr(a, b, 1.0),
        image.psnr(*whole, 255),
        similarity,
        image.ssim(whole[0][0], whole[1][0], 255),
    ]
    results += [image.ssim_multiscale(a, b, 1.0, (0.4, 0.6), 5), tf.gradients(similarity, a)[0][0, 6, 6]]
    results += [image.total_variation(a), image.total_variation(small[0]), image.sobel_edges(small)]
    return run(results + list(image.image_gradients(small)), {a: pixels(2, 13, 14, 2)})
