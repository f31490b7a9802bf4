"""TensorFlow's public modules, made from tables of re-exports, and the finder that imports them."""
