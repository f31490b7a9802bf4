"""The folder that `tfcompat run` puts on PYTHONPATH; it holds nothing but `sitecustomize`."""
