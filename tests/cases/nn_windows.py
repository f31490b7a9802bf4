"""Convolutions, pools and resizes."""

import numpy as np
import tensorflow as tf
from casekit import raises
from nnkit import Feeds, node_list, wave

REFERENCE = "tf1"
nn = tf.nn
ONES = [1, 1, 1, 1]


def convolved(x_shape, w_shape, *builds, order=1):
    feeds = Feeds()
    x, w = feeds.wave(*x_shape), feeds.filter(*w_shape)
    return feeds.run([feeds.derivatives(build(x, w), [x, w], order) for build in builds])


def applied(x, *builds, order=1):
    feeds = Feeds()
    x = feeds.add(x, x.dtype)
    return feeds.run([feeds.derivatives(build(x), [x], order) for build in builds])


def case_conv2d():
    return convolved(
        (2, 5, 4, 1),
        (3, 2, 1, 2),
        lambda x, w: nn.conv2d(x, w, [2, 3], "SAME"),
        lambda x, w: nn.conv2d(x, w, 2, [[0, 0], [3, 0], [0, 1], [0, 0]]),
        lambda x, w: nn.conv2d(x, w[:1, :1], 2, "VALID"),
    )


def case_conv2d_to_second_order():
    return convolved((1, 3, 3, 2), (2, 2, 2, 1), lambda x, w: nn.conv2d(x, w, 1, "VALID"), order=2)


def case_other_ranks():
    return [
        convolved((1, 5, 2), (2, 2, 1), lambda x, w: nn.conv1d(x, w, 2, "SAME")),
        convolved((1, 3, 2, 3, 1), (2, 2, 2, 1, 2), lambda x, w: nn.convolution(x, w, "SAME", [2, 1, 2])),
    ]


def case_depthwise():
    return convolved(
        (1, 4, 3, 2),
        (2, 2, 2, 2),
        lambda x, w: nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "SAME"),
        lambda x, w: nn.separable_conv2d(x, w, wave(1, 1, 4, 1), ONES, "VALID", [2, 2]),
    )


def case_atrous():
    def unknown_sizes(x, w):
        x = tf.placeholder_with_default(x, [None, None, None, 1])
        return nn.convolution(x, w, "SAME", dilation_rate=[2, 3])

    return convolved(
        (1, 4, 5, 1), (2, 2, 1, 1), lambda x, w: nn.atrous_conv2d(x, w, 3, "SAME"), unknown_sizes
    )


def case_with_space_to_batch_over_chosen_axes():
    def add_neighbour(x, rank, padding):
        return x[:, :, 1:] + x[:, :, :-1]

    return applied(
        wave(1, 2, 5, 1), lambda x: nn.with_space_to_batch(x, [2], "VALID", add_neighbour, None, [2])
    )


def case_transposed():
    feeds = Feeds()
    x, w = feeds.wave(1, 2, 2, 2), feeds.filter(3, 3, 1, 2)
    return feeds.run(
        feeds.derivatives(nn.conv2d_transpose(x, w, [tf.shape(x)[0], 4, 3, 1], 2), [x, w]),
        nn.conv_transpose(x, w, [1, 6, 5, 1], 2, "VALID"),
        nn.conv1d_transpose(x[0], w[0], [2, 8, 1], 4),
        nn.conv3d_transpose(x[None], w[None], [1, 2, 2, 4, 1], [2, 1, 2]),
        nn.atrous_conv2d_transpose(wave(1, 3, 3, 2), w, [1, 3, 3, 1], 2, "SAME"),
    )


def case_convolution_errors():
    feeds = Feeds()
    x, w = feeds.wave(1, 2, 2, 4), feeds.filter(2, 2, 4, 4)
    unknown = tf.placeholder_with_default(x, None)
    building = [
        lambda: nn.conv2d(x, wave(3, 3, 4, 1), 1, "VALID"),
        lambda: nn.conv2d(x, wave(1, 1, 3, 1), 1, "VALID"),
        lambda: nn.conv2d(x, wave(1, 1, 2, 3), 1, "VALID"),
        lambda: nn.conv2d(x[0], w, 1, "VALID"),
        lambda: nn.conv2d(x, w, [1, 0, 1, 1], "VALID"),
        lambda: nn.conv2d(x, w, [1, 1, 1], "VALID"),
        lambda: nn.conv2d(x, w, 1, "same"),
        lambda: nn.conv2d(x, w, 1, [[0, 0], [1, 1], [1, 1]]),
        lambda: nn.conv2d(x, w, 1, [[0, 0], [-1, 1], [1, 1], [0, 0]]),
        lambda: nn.conv2d(x, tf.cast(w, tf.float64), 1, "SAME"),
        lambda: nn.convolution(x, w, "SAME", [2, 2], [2, 2]),
        lambda: nn.conv2d_transpose(x, w, [1, 4, 4], 2),
        lambda: nn.separable_conv2d(x, w, wave(2, 2, 16, 1), ONES, "SAME"),
    ]
    running = [
        nn.conv2d(x, w, [2, 1, 1, 1], "SAME"),
        nn.conv2d(unknown, wave(4, 4, 4, 1), 1, "VALID"),
        nn.conv2d_transpose(x, w, [1, 7, 7, 4], 2),
        nn.conv2d_transpose(x, w, [-1, 4, 4, 4], 2),
    ]
    empty = feeds.run(nn.conv2d(unknown, wave(3, 3, 4, 1), 1, "VALID"), nn.conv2d(x[:0], w, 1, "SAME"))
    return [raises(build) for build in building], [raises(feeds.run, y) for y in running], empty


def case_pools_with_ties():
    x = np.round(wave(1, 7, 6, 1) * 2)
    return applied(
        x,
        lambda x: nn.max_pool(x, 2, 2, "VALID"),
        lambda x: nn.max_pool(x, 3, 2, "SAME"),
        lambda x: nn.max_pool(x, [6, 5], 3, "SAME"),
        lambda x: nn.max_pool(x, [7, 1], 1, "VALID"),
        lambda x: nn.max_pool_with_argmax(x, [1, 3, 3, 1], [1, 3, 3, 1], "SAME")[0],
        lambda x: nn.max_pool3d(x[None], [1, 2, 2], [1, 2, 1], "SAME"),
        lambda x: nn.max_pool3d(x[None], [1, 7, 6], 1, "VALID"),
    )


def case_pools_to_second_order():
    return applied(
        wave(1, 3, 3, 2),
        lambda x: nn.max_pool(x, 2, 2, "SAME"),
        lambda x: nn.avg_pool(x, 2, 2, "SAME"),
        order=2,
    )


def case_other_pools():
    return applied(
        wave(1, 4, 5, 1),
        lambda x: nn.avg_pool(x, 3, [2, 1], "SAME"),
        lambda x: nn.avg_pool(x, [4, 5], 1, "VALID"),
        lambda x: nn.avg_pool3d(x[None], [1, 2, 3], 2, "SAME"),
        lambda x: nn.max_pool_v2(x[0], 2, 3, "SAME"),
        lambda x: nn.avg_pool1d(x[0], 2, 2, "VALID"),
        lambda x: nn.pool(x, [2, 2], "MAX", "VALID", [2, 3]),
        lambda x: tf.raw_ops.MaxPoolV2(input=x, ksize=[1, 2, 2, 1], strides=[1, 3, 3, 1], padding="SAME"),
    )


def case_argmax_and_extreme_values():
    feeds = Feeds()
    x, dark = feeds.wave(2, 3, 3, 2), feeds.add(np.zeros((1, 3, 3, 1)), np.uint8)
    return feeds.run(
        list(nn.max_pool_with_argmax(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME", include_batch_in_index=True)),
        list(nn.max_pool_with_argmax(x, [1, 6, 6, 1], [1, 2, 2, 1], "SAME")),
        list(nn.max_pool_with_argmax(dark, [1, 3, 3, 1], [1, 2, 2, 1], "SAME")),
        nn.max_pool(x - np.inf, 3, 1, "VALID"),
    )


def case_pool_errors():
    feeds = Feeds()
    x = feeds.wave(2, 4, 4, 3)
    building = [
        lambda: nn.max_pool(x, 5, 1, "VALID"),
        lambda: nn.max_pool(x, 0, 1, "VALID"),
        lambda: nn.avg_pool(x[0], 2, 1, "VALID"),
        lambda: nn.pool(x, [2, 2], "MAX", "SAME", [2, 2]),
        lambda: nn.pool(x, [1, 1], "MAX", "SAME", strides=[2, 2]),
        lambda: nn.pool(x, [1, 1], "SUM", "SAME"),
        lambda: nn.max_pool_with_argmax(x, 2, 2, "SAME", "NCHW"),
    ]
    running = [
        nn.max_pool(x, [2, 1, 1, 1], ONES, "SAME"),
        nn.max_pool(x, [1, 1, 1, 2], [1, 1, 1, 2], "SAME"),
        nn.avg_pool(x, [1, 1, 1, 3], [1, 1, 1, 3], "SAME"),
    ]
    return [raises(build) for build in building], [raises(feeds.run, y) for y in running]


def case_fractional_pools():
    def pooled(pool, **settings):
        return lambda x: pool(
            tf.ensure_shape(x, [1, 8, 5, 1]),
            [1, 1.4, 1.6, 1],
            deterministic=True,
            seed=3,
            seed2=5,
            **settings,
        )[0]

    return applied(
        wave(1, 8, 5, 1),
        pooled(nn.fractional_max_pool, overlapping=True),
        pooled(nn.fractional_max_pool, pseudo_random=True),
        pooled(nn.fractional_avg_pool),
        pooled(nn.fractional_avg_pool, pseudo_random=True, overlapping=True),
    )


def case_morphology():
    return convolved(
        (1, 4, 4, 2),
        (2, 2, 2),
        lambda x, w: nn.dilation2d(x, w, [1, 1, 2, 1], [1, 2, 1, 1], "SAME"),
        lambda x, w: nn.erosion2d(x, w, ONES, [1, 1, 2, 1], "VALID"),
    )


def case_resizes():
    builds = [
        lambda x, resize=resize, grid=grid: resize(x, [2, 7], **grid)
        for resize in (tf.image.resize_bilinear, tf.image.resize_nearest_neighbor, tf.image.resize_bicubic)
        for grid in ({}, {"align_corners": True}, {"half_pixel_centers": True})
    ]
    builds += [
        lambda x: tf.image.resize_nearest_neighbor(x, [5, 6]),
        lambda x: tf.image.resize_bilinear(x, [1, 24]),
    ]
    return applied(wave(1, 5, 3, 1), *builds)


def case_resize_images():
    feeds = Feeds()
    x, resize = feeds.add(abs(wave(4, 30, 1)) * 255, np.uint8, False), tf.image.resize_images
    results = [resize(x, [3, 2], method) for method in range(4)] + [
        resize(x, [5, 4], tf.image.ResizeMethod.AREA, True),
        resize(x[:2, :3], [2, 3]),
        resize(x[None], [8, 8], preserve_aspect_ratio=True),
        resize(x, [2, feeds.add(3, np.int32)]),
    ]
    refused = [
        (x[0], [2, 2]),
        (x, [2.0, 2.0]),
        (x, [2, 2, 1]),
        (x, [2, 2], 7),
        (tf.placeholder(tf.uint8), [2, 2]),
    ]
    running = [resize(x, [0, 2]), tf.image.resize_bilinear(x[None], [2, 2], True, half_pixel_centers=True)]
    return (
        feeds.run(results),
        [y.shape.as_list() for y in results],
        [raises(resize, *given) for given in refused],
        [raises(feeds.run, y) for y in running],
    )


def case_nodes():
    image, kernel = [None, 5, 5, 2], [3, 3, 2, 2]
    return [
        node_list(build, *shapes)
        for build, *shapes in [
            (
                lambda x, w: [nn.conv1d(x, w, 1, "SAME"), nn.max_pool1d(x, 2, 2, "SAME")],
                [None, 5, 2],
                [3, 2, 4],
            ),
            (lambda x, w: nn.conv2d_transpose(x, w, [2, 5, 5, 2], 1), image, kernel),
            (lambda x, w: [nn.convolution(x, w, "SAME"), nn.atrous_conv2d(x, w, 2, "SAME")], image, kernel),
            (lambda x, w: nn.atrous_conv2d(x, w, 2, "VALID"), image, kernel),
            (lambda x, w: nn.depthwise_conv2d(x, w, ONES, "SAME", [2, 2]), image, kernel),
            (lambda x, w, p: nn.separable_conv2d(x, w, p, ONES, "SAME"), image, kernel, [1, 1, 4, 1]),
            (lambda x: [nn.avg_pool(x, 2, 2, "SAME"), nn.pool(x, [2, 2], "MAX", "SAME")], image),
            (lambda x: tf.image.resize_images(x, [4, 4]), [None, None, 3]),
        ]
    ]
