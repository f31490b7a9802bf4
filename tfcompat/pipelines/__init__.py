"""Input pipelines: tf.data, queues and readers."""
