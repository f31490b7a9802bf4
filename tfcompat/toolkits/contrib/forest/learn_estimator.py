"""TensorForestEstimator: the core estimator, behind contrib.learn's methods and names of results."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from tfcompat.framework.locations import unsupported
from tfcompat.toolkits.contrib.forest.estimator import CoreTensorForestEstimator
from tfcompat.toolkits.estimator.estimator import Estimator
from tfcompat.toolkits.estimator.inputs import numpy_input_fn

_BINARY_METRICS = {
    "accuracy/baseline_label_mean": "label/mean",
    "accuracy/threshold_0.500000_mean": "accuracy",
    "auc": "auc",
    "auc_precision_recall": "auc_precision_recall",
    "labels/actual_label_mean": "label/mean",
    "labels/prediction_mean": "prediction/mean",
    "precision/positive_threshold_0.500000_mean": "precision",
    "recall/positive_threshold_0.500000_mean": "recall",
}


def _input(x: Any, y: Any, input_fn: Any, batch_size: int | None, is_training: bool = False) -> Any:
    if input_fn is not None:
        if x is not None or y is not None or batch_size is not None:
            raise ValueError("Give either input_fn, or x, y and batch_size, and not both.")
        return input_fn
    if x is None:
        raise ValueError("Either x or input_fn must be provided.")
    if isinstance(x, Iterator):
        raise unsupported("an iterator as `x`; give an array or an input_fn")
    x = {name: np.asarray(x[name]) for name in x} if isinstance(x, dict) else {"x": np.asarray(x, np.float32)}
    size = batch_size or len(next(iter(x.values())))
    return numpy_input_fn(x, y if y is None else np.asarray(y), size, None if is_training else 1, is_training)


def _renamed(batch: dict[str, Any]) -> dict[str, Any]:
    found = {
        name: x for name, x in batch.items() if name not in ("class_ids", "all_class_ids", "all_classes")
    }
    if "class_ids" in batch:
        return found | {"classes": batch["class_ids"][:, 0]}
    scores = found.pop("predictions")
    return {"scores": scores[:, 0] if scores.shape[1] == 1 else scores} | found


class TensorForestEstimator:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._core: Estimator = CoreTensorForestEstimator(*args, **kwargs)

    __init__.__signature__ = inspect.signature(CoreTensorForestEstimator.__init__)  # type: ignore[attr-defined]

    model_dir = property(lambda self: self._core.model_dir)
    config = property(lambda self: self._core.config)

    def get_variable_names(self) -> list[str]:
        return self._core.get_variable_names()

    def get_variable_value(self, name: str) -> Any:
        return self._core.get_variable_value(name)

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int | None = None,
        batch_size: int | None = None,
        monitors: Any = None,
        max_steps: int | None = None,
    ) -> Self:
        self._core.train(_input(x, y, input_fn, batch_size, True), monitors, steps, max_steps)
        return self

    def partial_fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int = 1,
        batch_size: int | None = None,
        monitors: Any = None,
    ) -> Self:
        return self.fit(x, y, input_fn, steps, batch_size, monitors)

    def _checkpoint(self, given: Any = None) -> Any:
        return given or self._core._trained_checkpoint()

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        feed_fn: Any = None,
        batch_size: int | None = None,
        steps: int | None = None,
        metrics: Any = None,
        name: str | None = None,
        checkpoint_path: Any = None,
        hooks: Any = None,
        log_progress: bool = True,
    ) -> dict[str, Any]:
        if metrics or feed_fn:
            raise unsupported(f"`{'metrics' if metrics else 'feed_fn'}` in TensorForestEstimator.evaluate")
        source = _input(x, y, input_fn, batch_size)
        found = self._core.evaluate(source, steps, hooks, self._checkpoint(checkpoint_path), name)
        names = {"loss": "average_loss", "accuracy": "accuracy", "global_step": "global_step"}
        names |= _BINARY_METRICS if "auc" in found else {}
        return {old: found[new] for old, new in names.items() if new in found}

    def predict(
        self,
        x: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        outputs: Any = None,
        as_iterable: bool = True,
        iterate_batches: bool = False,
    ) -> Any:
        def chosen(batch: dict[str, Any]) -> dict[str, Any]:
            if not (found := {name: x for name, x in batch.items() if not outputs or name in outputs}):
                raise ValueError(
                    f"Expected to run at least one output from {list(batch)}, provided {outputs}."
                )
            return found

        source = _input(x, None, input_fn, batch_size)
        results = self._core.predict(source, checkpoint_path=self._checkpoint(), yield_single_examples=False)
        batches = (chosen(_renamed(batch)) for batch in results)
        if not as_iterable:
            every = [next(batches)] if input_fn else list(batches)
            return {name: np.concatenate([batch[name] for batch in every]) for name in every[0]}
        if iterate_batches:
            return batches
        return (dict(zip(batch, row)) for batch in batches for row in zip(*batch.values()))

    def export_savedmodel(self, *args: Any, **kwargs: Any) -> Any:
        raise unsupported(
            "exporting a TensorForestEstimator; a CoreTensorForestEstimator reads its model_dir"
        )
