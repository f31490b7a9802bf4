"""What lets the installed Keras, of which we hold no code, be `tf.keras`."""
