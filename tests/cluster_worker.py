"""Trains a linear model as TF_CONFIG says, resuming from `folder`: python cluster_worker.py FOLDER STEPS.

It prints a line of JSON after each step. With a third argument it then waits for a line on its input.
"""

import importlib
import json
import sys

import numpy as np

import tfcompat

tfcompat.install(api=2)
tf = importlib.import_module("tensorflow")

ROWS = np.random.RandomState(0).uniform(-1, 1, (11, 4)).astype(np.float32)

folder, steps, *pauses = sys.argv[1:]
options = tf.distribute.experimental.CommunicationOptions(timeout_seconds=120)
strategy = tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)
is_chief = strategy.extended.should_checkpoint
with strategy.scope():
    w = tf.Variable(tf.ones([3, 1]) * (0.5 if is_chief else 9.0))  # Only the chief's start counts.
    step = tf.Variable(0, aggregation=tf.VariableAggregation.ONLY_FIRST_REPLICA)
    seen = tf.Variable(
        0, False, synchronization=tf.VariableSynchronization.ON_READ, aggregation=tf.VariableAggregation.SUM
    )
    optimizer = tf.compat.v1.train.MomentumOptimizer(0.1, 0.9)
checkpoint = tf.train.Checkpoint(w=w, step=step, seen=seen, optimizer=optimizer)
manager = tf.train.CheckpointManager(checkpoint, folder if is_chief else f"{folder}_unused", 2)
with strategy.scope():
    checkpoint.restore(tf.train.latest_checkpoint(folder))


@tf.function
def train(batch):
    def replica(rows):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum((rows[:, :3] @ w - rows[:, 3:]) ** 2) / 5
        optimizer.apply_gradients([(tape.gradient(loss, w), w)], step)
        seen.assign_add(tf.shape(rows)[0])
        return rows[:, 0]

    return strategy.gather(strategy.run(replica, (batch,)), 0)


batches = tf.data.Dataset.from_tensor_slices(ROWS).batch(5).repeat().take(int(steps)).skip(int(step))
for batch in strategy.experimental_distribute_dataset(batches):
    gathered = train(batch)
    manager.save()
    state = {"step": step, "seen": seen, "w": w[:, 0], "gathered": gathered}
    print(json.dumps({name: value.numpy().tolist() for name, value in state.items()}), flush=True)
    if pauses:
        sys.stdin.readline()
