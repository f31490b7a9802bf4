"""The two-layer classifier of the MNIST tutorial."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn, random, state, summary
from tfcompat.framework import dtypes
from tfcompat.framework.scopes import name_scope
from tfcompat.models.losses.functions import sparse_softmax_cross_entropy
from tfcompat.training.optimizers.descent import GradientDescentOptimizer

NUM_CLASSES, IMAGE_SIZE = 10, 28
IMAGE_PIXELS = IMAGE_SIZE**2


def inference(images: Any, hidden1_units: int, hidden2_units: int) -> Any:
    net, depth = images, IMAGE_PIXELS
    for name, units in (
        ("hidden1", hidden1_units),
        ("hidden2", hidden2_units),
        ("softmax_linear", NUM_CLASSES),
    ):
        with name_scope(name):
            weights = state.Variable(
                random.truncated_normal([depth, units], stddev=depth**-0.5), name="weights"
            )
            biases = state.Variable(array.zeros([units]), name="biases")
            net, depth = math.matmul(net, weights) + biases, units
            net = nn.relu(net) if name.startswith("hidden") else net
    return net


def loss(logits: Any, labels: Any) -> Any:
    return sparse_softmax_cross_entropy(math.cast(labels, dtypes.int64), logits)


def training(loss: Any, learning_rate: Any) -> Any:
    summary.scalar("loss", loss)
    step = state.Variable(0, name="global_step", trainable=False)
    return GradientDescentOptimizer(learning_rate).minimize(loss, global_step=step)


def evaluation(logits: Any, labels: Any) -> Any:
    """The number of right answers."""
    return math.reduce_sum(math.cast(nn.in_top_k(logits, labels, 1), dtypes.int32))
