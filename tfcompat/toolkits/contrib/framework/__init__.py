"""`tf.contrib.framework`: argument scopes, model variables and small helpers."""
