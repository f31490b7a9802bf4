"""`tf.python_io`: TensorFlow's Python interface to TFRecord files."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import Any

from tfcompat.formats import records
from tfcompat.framework.text import as_bytes

_ZLIB_SETTINGS = {
    "compression_level": "level",
    "compression_method": "method",
    "compression_strategy": "strategy",
    "flush_mode": "flush_mode",
    "mem_level": "memLevel",
    "window_bits": "wbits",
}


class TFRecordCompressionType:
    NONE = 0
    ZLIB = 1
    GZIP = 2


class TFRecordOptions:
    """The two buffer sizes cannot change a file's records, and are not used."""

    compression_type_map = {
        TFRecordCompressionType.ZLIB: "ZLIB",
        TFRecordCompressionType.GZIP: "GZIP",
        TFRecordCompressionType.NONE: "",
    }

    def __init__(
        self,
        compression_type: Any = None,
        flush_mode: int | None = None,
        input_buffer_size: int | None = None,
        output_buffer_size: int | None = None,
        window_bits: int | None = None,
        compression_level: int | None = None,
        compression_method: int | None = None,
        mem_level: int | None = None,
        compression_strategy: int | None = None,
    ) -> None:
        self.get_compression_type_string(compression_type)
        self.compression_type, self.compression_method = compression_type, compression_method
        self.compression_level, self.compression_strategy = compression_level, compression_strategy
        self.window_bits, self.mem_level, self.flush_mode = window_bits, mem_level, flush_mode
        self.input_buffer_size, self.output_buffer_size = input_buffer_size, output_buffer_size

    @classmethod
    def get_compression_type_string(cls, options: Any) -> str:
        """Gives "GZIP", "ZLIB" or "", from options, a `TFRecordCompressionType` or one of those strings."""
        while isinstance(options, TFRecordOptions):
            options = options.compression_type
        for number, name in cls.compression_type_map.items():
            if (options or "") in (number, name):
                return name
        raise ValueError(f'Not a valid compression_type: "{options}". Use "GZIP", "ZLIB" or "".')


def _settings(options: Any) -> dict[str, int]:
    given = {ours: getattr(options, theirs, None) for theirs, ours in _ZLIB_SETTINGS.items()}
    if (given["wbits"] or 0) > 16 and TFRecordOptions.get_compression_type_string(options) == "GZIP":
        given["wbits"] = options.window_bits - 16  # Given in zlib's own spelling of a gzip window.
    return {name: value for name, value in given.items() if value is not None}


def tf_record_iterator(path: Any, options: Any = None) -> Iterator[bytes]:
    compression = TFRecordOptions.get_compression_type_string(options)
    window_bits = _settings(options).get("wbits", zlib.MAX_WBITS)
    # The widest window reads any narrower one. A negative size asks for a stream with no wrapper.
    return records.read_records(path, compression, zlib.MAX_WBITS if window_bits >= 0 else window_bits)


class TFRecordWriter:
    def __init__(self, path: Any, options: Any = None) -> None:
        compression = TFRecordOptions.get_compression_type_string(options)
        self._writer = records.RecordWriter(path, compression, **_settings(options))

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, unused_type: object, unused_value: object, unused_traceback: object) -> None:
        self.close()

    def write(self, record: bytes | str) -> None:
        self._writer.write(as_bytes(record))

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
