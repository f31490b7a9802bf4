"""tf.quantization's fake_quant functions, whose signatures are their ops'."""

from tfcompat.builders.raw_ops import op_function, snake_case
from tfcompat.framework.registry import OPS

_FUNCTIONS = {snake_case(name): op_def for name, op_def in OPS.items() if name.startswith("FakeQuant")}
globals().update({name: op_function(op_def, name, False) for name, op_def in _FUNCTIONS.items()})
__all__ = list(_FUNCTIONS)
