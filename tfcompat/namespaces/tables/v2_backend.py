"""Functions of TensorFlow 2 that Keras 3's backend calls."""

import functools

from tfcompat.namespaces import table

export = functools.partial(table.export, api=2)
ARRAYS, STATELESS = "builders.v2.arrays", "builders.v2.stateless"

export(ARRAYS, "diag diag_part set_diag", to="linalg")
table.export(ARRAYS, "tensor_scatter_nd_max tensor_scatter_nd_min", to="tf")
export(ARRAYS, "matmul", to="tf linalg")
export("builders.lookup", "MutableHashTable", to="lookup.experimental")
table.export("pipelines.datasets.options", "AutoShardPolicy ExternalStatePolicy", to="data.experimental")
export(ARRAYS, "bincount", to="math")
export(ARRAYS, "finfo select", to="experimental.numpy")
export(ARRAYS, "dynamic_update_slice", to="compiler.tf2xla.python.xla")
table.export(STATELESS, "stateless_gamma", to="random")
table.export(STATELESS, "stateless_shuffle", to="random.experimental")
table.export(STATELESS, "stateless_dropout", to="nn.experimental")
export("builders.nn.ctc", "ctc_beam_search_decoder=ctc_beam_search_decoder_v2 ctc_loss=ctc_loss_v2", to="nn")
table.export("models.distributions.special", "erfinv", to="math")
export("builders.v2.sparse", "map_values reduce_max reduce_sum", to="sparse")
export("builders.v2.sparse", "ctc_greedy_decoder", to="nn")
export("framework.trackable.view", "TrackableView", to="train")
export("toolkits.keras.resources", "TrackableResource", to="saved_model.experimental")
