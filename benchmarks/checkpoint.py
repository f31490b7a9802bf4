"""Times the saving and restoring of a large checkpoint. It runs on TensorFlow 1.15 too.

tfcompat run benchmarks/checkpoint.py [--megabytes 1024] [--variables 64] [--folder DIR]
"""

import argparse
import os
import resource
import statistics
import sys
import tempfile
import time

import numpy as np
import tensorflow as tf


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--variables", type=int, default=64)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", help="where to write; the system's temporary folder by default")
    options = parser.parse_args()

    shape = [options.megabytes * 256 // options.variables, 1024]
    start = tf.placeholder(tf.float32, shape)
    variables = [tf.Variable(start, name=f"layer_{n}/kernel") for n in range(options.variables)]
    saver = tf.train.Saver(max_to_keep=1)
    with tf.Session() as sess:
        sess.run(tf.constant(1.0) + 1)
    idle = peak_megabytes()

    saves, restores, first_restores = [], [], []
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        prefix = os.path.join(folder, "model")
        with tf.Session() as sess:
            for number, variable in enumerate(variables):
                sess.run(variable.initializer, {start: np.full(shape, number, np.float32)})
            for step in range(options.repeats):
                saves.append(seconds(saver.save, sess, prefix, step))
            path = tf.train.latest_checkpoint(folder)
            for _ in range(options.repeats):
                restores.append(seconds(saver.restore, sess, path))
        for _ in range(options.repeats):
            with tf.Session() as sess:
                first_restores.append(seconds(saver.restore, sess, path))
                peak = peak_megabytes() - idle
                assert sess.run(variables[-1])[-1, -1] == options.variables - 1

    print(f"checkpoint                 {options.megabytes} MB in {options.variables} variables")
    print(f"save                       {statistics.median(saves):.2f} s")
    print(f"restore over live values   {statistics.median(restores):.2f} s")
    print(f"restore in a new session   {statistics.median(first_restores):.2f} s")
    print(f"peak memory above idle     {peak:.0f} MB, {peak / options.megabytes:.2f} times the checkpoint")


if __name__ == "__main__":
    main()
