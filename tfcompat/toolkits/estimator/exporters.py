"""Exporters, which `train_and_evaluate` calls after each evaluation."""

from __future__ import annotations

import abc
import os
from collections.abc import Callable
from typing import Any

from tfcompat.formats import file_io
from tfcompat.formats.filesystem import path_text
from tfcompat.toolkits.estimator import results, saving
from tfcompat.toolkits.platform.tf_inspect import fn_args


class Exporter(abc.ABC):
    @property
    @abc.abstractmethod
    def name(self) -> str:
        """The name of its folder under `export`."""

    @abc.abstractmethod
    def export(
        self,
        estimator: Any,
        export_path: Any,
        checkpoint_path: Any,
        eval_result: Any,
        is_the_final_export: bool,
    ) -> bytes | None:
        """Returns the new folder, or None if it wrote nothing."""


class LatestExporter(Exporter):
    def __init__(
        self,
        name: str,
        serving_input_receiver_fn: Any,
        assets_extra: Any = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        if exports_to_keep is not None and exports_to_keep <= 0:
            raise ValueError(
                f"`exports_to_keep`, if provided, must be a positive number, not {exports_to_keep}"
            )
        self._name, self._exports_to_keep = name, exports_to_keep
        self._arguments = serving_input_receiver_fn, assets_extra, as_text

    @property
    def name(self) -> str:
        return self._name

    def _is_wanted(self, estimator: Any, eval_result: Any, is_final: bool) -> bool:
        return True

    def export(
        self,
        estimator: Any,
        export_path: Any,
        checkpoint_path: Any,
        eval_result: Any,
        is_the_final_export: bool,
    ) -> bytes | None:
        if not self._is_wanted(estimator, eval_result, is_the_final_export):
            return None
        folder = estimator.export_saved_model(export_path, *self._arguments, checkpoint_path)
        if self._exports_to_keep:
            for old in saving.versions_in(path_text(export_path))[: -self._exports_to_keep]:
                file_io.delete_recursively(os.path.join(path_text(export_path), old))
        return folder


class FinalExporter(LatestExporter):
    def __init__(
        self, name: str, serving_input_receiver_fn: Any, assets_extra: Any = None, as_text: bool = False
    ) -> None:
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, None)

    def _is_wanted(self, estimator: Any, eval_result: Any, is_final: bool) -> bool:
        return is_final


def loss_smaller(best_eval_result: Any, current_eval_result: Any) -> bool:
    for result in best_eval_result, current_eval_result:
        if not result or "loss" not in result:
            raise ValueError(f"An evaluation's result must hold a loss, but is {result!r}.")
    return best_eval_result["loss"] > current_eval_result["loss"]


class BestExporter(LatestExporter):
    def __init__(
        self,
        name: str = "best_exporter",
        serving_input_receiver_fn: Any = None,
        event_file_pattern: str | None = "eval/*.tfevents.*",
        compare_fn: Callable[..., bool] = loss_smaller,
        assets_extra: Any = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        if compare_fn is None or set(fn_args(compare_fn)) != {"best_eval_result", "current_eval_result"}:
            raise ValueError(f"compare_fn ({compare_fn}) must take best_eval_result and current_eval_result.")
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, exports_to_keep)
        self._event_file_pattern, self._compare_fn = event_file_pattern, compare_fn
        self._model_dir: Any = None
        self._best: Any = None

    def _improves(self, result: Any) -> bool:
        return self._best is None or self._compare_fn(best_eval_result=self._best, current_eval_result=result)

    def _is_wanted(self, estimator: Any, eval_result: Any, is_final: bool) -> bool:
        if self._event_file_pattern and self._model_dir != estimator.model_dir:
            self._model_dir, self._best = estimator.model_dir, None
            for _, earlier in results.scalars_in(os.path.join(self._model_dir, self._event_file_pattern)):
                if self._improves(earlier):
                    self._best = earlier
        # As in 1.15, the first result is never exported: the event files already hold it.
        if not self._improves(eval_result):
            return False
        self._best = eval_result
        return True
