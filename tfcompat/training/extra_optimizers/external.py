"""Lets an optimizer outside the graph, such as SciPy's, minimise a loss over one flat vector."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array, state
from tfcompat.builders import gradients as differentiation
from tfcompat.framework import context

Function = Callable[[np.ndarray], Any]


def _flat(tensors: Sequence[Any]) -> Any:
    vectors = [array.reshape(tensor, [-1]) for tensor in tensors]
    return vectors[0] if len(vectors) == 1 else array.concat(vectors, 0)


class ExternalOptimizerInterface:
    """Subclasses define `_minimize`. Equalities are held at zero, and inequalities at zero or above."""

    def __init__(
        self,
        loss: Any,
        var_list: Sequence[Any] | None = None,
        equalities: Sequence[Any] | None = None,
        inequalities: Sequence[Any] | None = None,
        var_to_bounds: Mapping[Any, Any] | None = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self.optimizer_kwargs = optimizer_kwargs
        self._loss, self._equalities, self._inequalities = loss, equalities or [], inequalities or []
        self._vars = list(state.trainable_variables() if var_list is None else var_list)
        if not self._vars:
            raise ValueError("No variables to optimize.")
        self._shapes = [tuple(var.shape.as_list()) for var in self._vars]
        self._packed_bounds = None if var_to_bounds is None else self._bounds(var_to_bounds)
        # Every op is made here, so that `minimize` works on a finalized graph.
        self._update_placeholders = [array.placeholder(var.dtype.base_dtype) for var in self._vars]
        self._var_updates = [
            var.assign(array.reshape(new, shape))
            for var, new, shape in zip(self._vars, self._update_placeholders, self._shapes, strict=True)
        ]
        self._packed_var, self._packed_loss_grad = _flat(self._vars), self._flat_gradient(loss)
        self._packed_equality_grads = [self._flat_gradient(each) for each in self._equalities]
        self._packed_inequality_grads = [self._flat_gradient(each) for each in self._inequalities]

    def _bounds(self, var_to_bounds: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
        pairs: list[tuple[Any, Any]] = []
        for var, shape in zip(self._vars, self._shapes, strict=True):
            low, high = (
                np.broadcast_to(side, shape).ravel() for side in var_to_bounds.get(var, (-np.inf, np.inf))
            )
            pairs += zip(low, high, strict=True)
        return pairs

    def _flat_gradient(self, tensor: Any) -> Any:
        grads = differentiation.gradients(tensor, self._vars)
        return _flat(
            [array.zeros_like(v) if g is None else g for g, v in zip(grads, self._vars, strict=True)]
        )

    def _unpacked(self, vector: np.ndarray) -> list[np.ndarray]:
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])
        parts = np.split(np.asarray(vector), ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def minimize(
        self,
        session: Any = None,
        feed_dict: Any = None,
        fetches: Sequence[Any] | None = None,
        step_callback: Function | None = None,
        loss_callback: Callable[..., Any] | None = None,
        **run_kwargs: Any,
    ) -> None:
        """Trial points are fed, so reference variables change only once the optimizer has finished."""
        session = session or context.get_default_session()
        if session is None:
            raise ValueError("minimize needs a `session`, because there is no default one.")
        extras = list(fetches or ())

        def evaluator(tensors: list[Any], callback: Callable[..., Any] | None = None) -> Function:
            def evaluate(x: np.ndarray) -> list[Any]:
                if any(map(state.is_resource_variable, self._vars)):
                    self._assign(session, x)  # A feed does not reach the reads of a resource.
                feeds = {**dict(zip(self._vars, self._unpacked(x), strict=True)), **(feed_dict or {})}
                values = session.run(tensors + extras, feed_dict=feeds)
                if callback is not None:
                    callback(*values[len(tensors) :])
                return values[: len(tensors)]

            return evaluate

        best = self._minimize(
            initial_val=session.run(self._packed_var),
            loss_grad_func=evaluator([self._loss, self._packed_loss_grad], loss_callback),
            equality_funcs=[evaluator([each]) for each in self._equalities],
            equality_grad_funcs=[evaluator([each]) for each in self._packed_equality_grads],
            inequality_funcs=[evaluator([each]) for each in self._inequalities],
            inequality_grad_funcs=[evaluator([each]) for each in self._packed_inequality_grads],
            packed_bounds=self._packed_bounds,
            step_callback=step_callback or (lambda xk: None),
            optimizer_kwargs=self.optimizer_kwargs,
        )
        self._assign(session, best, **run_kwargs)

    def _assign(self, session: Any, vector: np.ndarray, **run_kwargs: Any) -> None:
        feeds = dict(zip(self._update_placeholders, self._unpacked(vector), strict=True))
        session.run(self._var_updates, feed_dict=feeds, **run_kwargs)

    def _minimize(self, **problem: Any) -> np.ndarray:
        """Returns the best vector. `minimize` shows the arguments, which are all passed by name."""
        raise NotImplementedError("To use ExternalOptimizerInterface, subclass it and define _minimize.")


class ScipyOptimizerInterface(ExternalOptimizerInterface):
    """Further keyword arguments of the constructor go to `scipy.optimize.minimize`."""

    _DEFAULT_METHOD = "L-BFGS-B"

    def _minimize(  # type: ignore[override]
        self,
        initial_val: np.ndarray,
        loss_grad_func: Function,
        equality_funcs: Sequence[Function],
        equality_grad_funcs: Sequence[Function],
        inequality_funcs: Sequence[Function],
        inequality_grad_funcs: Sequence[Function],
        packed_bounds: Any,
        step_callback: Function,
        optimizer_kwargs: Mapping[str, Any],
    ) -> np.ndarray:
        import scipy.optimize

        # SciPy's solvers work in double precision, whatever the graph does.
        def objective(x: np.ndarray) -> tuple[Any, np.ndarray]:
            loss, gradient = loss_grad_func(x)
            return np.float64(loss), gradient.astype(np.float64)

        def doubled(function: Function) -> Function:
            return lambda x: np.asarray(function(x)[0], np.float64)

        kinds = {
            "eq": (equality_funcs, equality_grad_funcs),
            "ineq": (inequality_funcs, inequality_grad_funcs),
        }
        ours = {
            "jac": True,
            "bounds": packed_bounds,
            "callback": step_callback,
            "constraints": [
                {"type": kind, "fun": doubled(function), "jac": doubled(gradient)}
                for kind, functions in kinds.items()
                for function, gradient in zip(*functions, strict=True)
            ],
        }
        for name in ours.keys() & optimizer_kwargs.keys():
            hint = " Pass `var_to_bounds` instead." * (name == "bounds")
            raise ValueError(
                f"The optimizer argument '{name}' is set automatically and cannot be given.{hint}"
            )
        options = {"method": self._DEFAULT_METHOD, **optimizer_kwargs, **ours}
        result = scipy.optimize.minimize(objective, initial_val.astype(np.float64), **options)
        logging.getLogger("tensorflow").info(
            "Optimization ended after %s evaluations, at a loss of %s: %s",
            result.get("nfev"),
            result.fun,
            result.message,
        )
        return result.x
