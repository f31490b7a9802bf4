"""The ops of tf.data. A dataset is a recipe held in a variant; a cursor is one pass over it."""
