"""Turns documents into rows of word ids. The attributes' names are part of the saved files."""

from __future__ import annotations

import collections
import copyreg
import inspect
import io
import pickle
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from tfcompat.formats import file_io, filesystem
from tfcompat.framework import errors

# A run of capitals is a word of its own, except that its last may begin the next word.
_ACRONYM, _CAPITALIZED, _OTHER = r"[A-Z]{2,}(?![a-z])", r"[A-Z][a-z]+(?=[A-Z])", r"[\w'-]+"
TOKENIZER_RE = re.compile("|".join((_ACRONYM, _CAPITALIZED, _OTHER)))


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    return map(TOKENIZER_RE.findall, iterator)


class CategoricalVocabulary:
    """Numbers categories as they come. Once frozen, it gives new ones the id 0."""

    def __init__(self, unknown_token: Any = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token, self._support_reverse, self._freeze = unknown_token, support_reverse, False
        self._freq: dict[Any, int] = collections.defaultdict(int)
        self._number([])

    def _number(self, categories: Iterable[Any]) -> None:
        self._reverse_mapping = [self._unknown_token, *categories]
        self._mapping = {category: index for index, category in enumerate(self._reverse_mapping)}

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        self._freeze = freeze

    def get(self, category: Any) -> int:
        if not self._freeze and category not in self._mapping:
            self._mapping[category] = len(self._mapping)
            if self._support_reverse:
                self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Any, count: int = 1) -> None:
        if self.get(category):
            self._freq[category] = self._freq.get(category, 0) + count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keeps what lies strictly between the bounds, and numbers it again, the most frequent first."""
        ranked = sorted(self._freq.items(), key=lambda item: (-item[1], isinstance(item[0], str), item[0]))
        self._freq = {word: n for word, n in ranked if n > min_frequency and not 0 < max_frequency <= n}
        self._number(self._freq)

    def reverse(self, class_id: int) -> Any:
        if not self._support_reverse:
            raise ValueError("This vocabulary was made with support_reverse=False.")
        return self._reverse_mapping[class_id]


class VocabularyProcessor:
    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: Any = None,
        tokenizer_fn: Any = None,
    ) -> None:
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self.vocabulary_, self._tokenizer = vocabulary or CategoricalVocabulary(), tokenizer_fn or tokenizer

    def fit(self, raw_documents: Any, unused_y: Any = None) -> Self:
        for words in self._tokenizer(raw_documents):
            for word in words:
                self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def transform(self, raw_documents: Any) -> Iterator[np.ndarray]:
        for words in self._tokenizer(raw_documents):
            ids = [self.vocabulary_.get(word) for word in list(words)[: self.max_document_length]]
            yield np.array(ids + [0] * (self.max_document_length - len(ids)), np.int64)

    def fit_transform(self, raw_documents: Any, unused_y: Any = None) -> Iterator[np.ndarray]:
        return self.fit(raw_documents).transform(raw_documents)

    def reverse(self, documents: Any) -> Iterator[str]:
        return (" ".join(map(self.vocabulary_.reverse, ids)) for ids in documents)

    def save(self, filename: Any) -> None:
        file_io.atomic_write_string_to_file(filename, _pickled(self))

    @classmethod
    def restore(cls, filename: Any) -> Any:
        data = file_io.read_file_to_string(filename, binary_mode=True)
        try:
            return _Reader(io.BytesIO(data), encoding="utf-8").load()
        except (pickle.UnpicklingError, EOFError, AttributeError, TypeError, ValueError) as error:
            message = f"{filesystem.path_text(filename)} is not a saved vocabulary: {error}"
            raise errors.DataLossError(None, None, message) from error


_THEIRS = "tensorflow.contrib.learn.python.learn.preprocessing"
_NAMES: dict[Any, tuple[str, str]] = {
    VocabularyProcessor: (f"{_THEIRS}.text", "VocabularyProcessor"),
    tokenizer: (f"{_THEIRS}.text", "tokenizer"),
    CategoricalVocabulary: (f"{_THEIRS}.categorical_vocabulary", "CategoricalVocabulary"),
}
_PLAIN: dict[tuple[str, str], Any] = {
    ("collections", "defaultdict"): collections.defaultdict,
    ("copy_reg", "_reconstructor"): vars(copyreg)["_reconstructor"],
    **{(home, kind.__name__): kind for home in ("builtins", "__builtin__") for kind in (int, object)},
    **{name: ours for ours, name in _NAMES.items()},
}


def _pickled(processor: VocabularyProcessor) -> bytes:
    """A pickle with TensorFlow's names for our classes. Protocol 3 writes each name as two plain lines."""
    data = pickle.dumps(processor, protocol=3)
    for module, name in _NAMES.values():
        data = data.replace(f"c{__name__}\n{name}\n".encode(), f"c{module}\n{name}\n".encode())
    return data


class _Reader(pickle.Unpickler):
    """Imports nothing. The user's tokenizer is handed back, and the file cannot call it."""

    def find_class(self, module: str, name: str) -> Any:
        return _PLAIN.get((module, name)) or _UsersTokenizer(module, name)

    def load(self) -> Any:
        processor = super().load()
        if not isinstance(processor, VocabularyProcessor):
            raise pickle.UnpicklingError(f"it holds a {type(processor).__name__}")
        if isinstance(found := processor._tokenizer, _UsersTokenizer):
            processor._tokenizer = found.resolve()
        return processor


class _UsersTokenizer:
    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, name

    def __call__(self, *args: Any) -> None:
        raise pickle.UnpicklingError(f"loading it would call {self.module}.{self.name}")

    def resolve(self) -> Any:
        function = getattr(sys.modules.get(self.module), self.name, None)
        if not inspect.isfunction(function):
            raise pickle.UnpicklingError(f"its tokenizer {self.module}.{self.name} is not imported")
        return function
