"""Writes the checkpoint in data/tf1/forest. Run it with TensorFlow 1.15's Python."""

import os

import casekit
import tensorflow as tf
from cases.contrib_forest_growth import Forest

forest = Forest(categories=True, checkpoint_stats=True).start()
forest.train(range(3))
prefix = os.path.join(casekit.DATA, "tf1", "forest", "model")
os.makedirs(os.path.dirname(prefix), exist_ok=True)
tf.train.Saver().save(forest.session, prefix, write_meta_graph=False, write_state=False)
