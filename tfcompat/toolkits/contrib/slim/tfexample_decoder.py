"""Turns the parsed features of an Example into items, such as an image or its boxes."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, control, image, math, sparse
from tfcompat.framework import dtypes, sparse_tensor
from tfcompat.pipelines import parsing
from tfcompat.toolkits.contrib.slim.providers import DataDecoder


def _is_sparse(value: Any) -> bool:
    return isinstance(value, sparse_tensor.SparseTensor)


def _dense(value: Any) -> Any:
    return sparse.sparse_tensor_to_dense(value) if _is_sparse(value) else value


def _key_list(keys: Any) -> list[str]:
    return list(keys) if isinstance(keys, list | tuple) else [keys]


class ItemHandler(abc.ABC):
    def __init__(self, keys: Any) -> None:
        self._keys = _key_list(keys)

    keys = property(lambda self: self._keys)

    @abc.abstractmethod
    def tensors_to_item(self, keys_to_tensors: dict[str, Any]) -> Any:
        """Makes the item from the features named in `keys`."""


class ItemHandlerCallback(ItemHandler):
    def __init__(self, keys: Any, func: Callable[[dict[str, Any]], Any]) -> None:
        super().__init__(keys)
        self._func = func

    def tensors_to_item(self, keys_to_tensors: dict[str, Any]) -> Any:
        return self._func(keys_to_tensors)


class BoundingBox(ItemHandler):
    """A row of four sides for each box."""

    def __init__(self, keys: Any = None, prefix: str = "") -> None:
        keys = ("ymin", "xmin", "ymax", "xmax") if keys is None else keys
        if len(keys) != 4:
            raise ValueError(f"BoundingBox expects 4 keys but got {len(keys)}")
        super().__init__([prefix + key for key in keys])

    def tensors_to_item(self, keys_to_tensors: dict[str, Any]) -> Any:
        sides = [keys_to_tensors[key] for key in self.keys]
        return array.stack([side.values if _is_sparse(side) else side for side in sides], 1)


class Tensor(ItemHandler):
    """A dense tensor, reshaped to `shape` or to the sizes stored under `shape_keys`."""

    def __init__(
        self, tensor_key: str, shape_keys: Any = None, shape: Any = None, default_value: Any = 0
    ) -> None:
        if shape_keys and shape is not None:
            raise ValueError("Cannot specify both shape_keys and shape parameters.")
        super().__init__([tensor_key, *_key_list(shape_keys or [])])
        self._shape, self._default_value = shape, default_value

    def tensors_to_item(self, keys_to_tensors: dict[str, Any]) -> Any:
        value, *sizes = [keys_to_tensors[key] for key in self.keys]
        shape = array.reshape(array.stack(list(map(_dense, sizes))), [-1]) if sizes else self._shape
        if not _is_sparse(value):
            return value if shape is None else array.reshape(value, shape)
        value = value if shape is None else sparse.sparse_reshape(value, shape)
        return sparse.sparse_tensor_to_dense(value, self._default_value)


class LookupTensor(Tensor):
    def __init__(
        self, tensor_key: str, table: Any, shape_keys: Any = None, shape: Any = None, default_value: Any = ""
    ) -> None:
        super().__init__(tensor_key, shape_keys, shape, default_value)
        self._table = table

    def tensors_to_item(self, keys_to_tensors: dict[str, Any]) -> Any:
        return self._table.lookup(super().tensors_to_item(keys_to_tensors))


class BackupHandler(ItemHandler):
    """The item of `handler`, or that of `backup` if the first is empty."""

    def __init__(self, handler: ItemHandler, backup: ItemHandler) -> None:
        for which, given in (("Primary", handler), ("Backup", backup)):
            if not isinstance(given, ItemHandler):
                raise ValueError(f"{which} handler is of type {type(given)} instead of ItemHandler")
        super().__init__(handler.keys + backup.keys)
        self._handler, self._backup = handler, backup

    def tensors_to_item(self, keys_to_tensors: dict[str, Any]) -> Any:
        first = self._handler.tensors_to_item(keys_to_tensors)
        is_empty = math.equal(array.size(first), 0)
        return control.cond(is_empty, lambda: self._backup.tensors_to_item(keys_to_tensors), lambda: first)


class SparseTensor(ItemHandler):
    """A sparse tensor from one feature of indices and one of values."""

    def __init__(
        self,
        indices_key: str | None = None,
        values_key: str | None = None,
        shape_key: str | None = None,
        shape: Any = None,
        densify: bool = False,
        default_value: Any = 0,
    ) -> None:
        super().__init__([indices_key or "indices", values_key or "values", *_key_list(shape_key or [])])
        self._shape, self._densify, self._default_value = shape, densify, default_value

    def tensors_to_item(self, keys_to_tensors: dict[str, Any]) -> Any:
        ids, values, *stored = [keys_to_tensors[key] for key in self.keys]
        shape = _dense(stored[0]) if stored else self._shape or ids.dense_shape
        last = array.expand_dims(math.cast(ids.values, dtypes.int64), 1)
        result = sparse_tensor.SparseTensor(
            array.concat([ids.indices[:, :-1], last], 1), values.values, shape
        )
        return sparse.sparse_tensor_to_dense(result, self._default_value) if self._densify else result


class Image(ItemHandler):
    """The stored format is trusted only where it says `raw`. Other formats are told by their first bytes."""

    def __init__(
        self,
        image_key: str | None = None,
        format_key: str | None = None,
        shape: Any = None,
        channels: int = 3,
        dtype: Any = dtypes.uint8,
        repeated: bool = False,
        dct_method: str = "",
    ) -> None:
        super().__init__([image_key or "image/encoded", format_key or "image/format"])
        self._shape, self._channels, self._dtype = shape, channels, dtype
        self._repeated, self._dct_method = repeated, dct_method

    def tensors_to_item(self, keys_to_tensors: dict[str, Any]) -> Any:
        encoded, form = [keys_to_tensors[key] for key in self.keys]
        if self._repeated:
            return control.map_fn(lambda each: self._decode(each, form), encoded, dtype=self._dtype)
        return self._decode(encoded, form)

    def _decode(self, encoded: Any, form: Any) -> Any:
        def from_file() -> Any:
            pixels = control.cond(
                image.is_jpeg(encoded),
                lambda: image.decode_jpeg(encoded, channels=self._channels, dct_method=self._dct_method),
                lambda: image.decode_image(encoded, channels=self._channels),
            )
            return math.cast(pixels, self._dtype)

        is_raw = math.logical_or(math.equal(form, "raw"), math.equal(form, "RAW"))
        pixels = control.cond(is_raw, lambda: parsing.decode_raw(encoded, self._dtype), from_file)
        if self._shape is not None:
            return array.reshape(pixels, self._shape)
        pixels.set_shape([None, None, self._channels])
        return pixels


class TFExampleDecoder(DataDecoder):
    def __init__(self, keys_to_features: dict[str, Any], items_to_handlers: dict[str, Any]) -> None:
        self._keys_to_features, self._items_to_handlers = keys_to_features, items_to_handlers

    def list_items(self) -> list[str]:
        return list(self._items_to_handlers)

    def decode(self, serialized_example: Any, items: Any = None) -> list[Any]:
        parsed = parsing.parse_single_example(serialized_example, self._keys_to_features)
        for key, feature in sorted(self._keys_to_features.items()):
            if isinstance(
                feature, parsing.FixedLenFeature
            ):  # TensorFlow has these nodes, and seeds count nodes.
                parsed[key] = array.reshape(parsed[key], feature.shape)
        handlers = [self._items_to_handlers[item] for item in items or self.list_items()]
        return [handler.tensors_to_item({key: parsed[key] for key in handler.keys}) for handler in handlers]
