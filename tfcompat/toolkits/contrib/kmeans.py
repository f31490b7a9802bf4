"""k-means, as a graph and as an Estimator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, control, math, nn, python_calls, random, state, summary
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.locations import unsupported
from tfcompat.models.metrics import means
from tfcompat.toolkits.estimator.estimator import Estimator
from tfcompat.toolkits.estimator.export_outputs import PredictOutput
from tfcompat.toolkits.estimator.spec import EstimatorSpec
from tfcompat.toolkits.feature_columns.layers import input_layer
from tfcompat.training.global_step import get_global_step
from tfcompat.training.monitoring.protocol import SessionRunArgs, SessionRunHook

SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE = "squared_euclidean", "cosine"
RANDOM_INIT, KMEANS_PLUS_PLUS_INIT = "random", "kmeans_plus_plus"
CLUSTERS_VAR_NAME = "clusters"


def _spread_out(points: np.ndarray, count: int, seed: int, retries: int) -> np.ndarray:
    """k-means++: each centre is the best of a few points drawn by their squared distance from the others."""
    draws = np.random.default_rng(seed % 2**64)
    tries = 1 + (retries if retries >= 0 else 2 + int(np.log(count)))

    def distances(index: int) -> np.ndarray:
        return np.square(points - points[index]).sum(1, dtype=np.float64)

    chosen = [int(draws.integers(len(points)))]
    nearest = distances(chosen[0])
    while len(chosen) < count:
        offers = draws.choice(len(points), tries, p=nearest / nearest.sum() if nearest.any() else None)
        chosen.append(min(offers, key=lambda index: np.minimum(nearest, distances(index)).sum()))
        nearest = np.minimum(nearest, distances(chosen[-1]))
    return points[chosen]


def _check_choices(initial_clusters: Any, distance_metric: str) -> None:
    if isinstance(initial_clusters, str) and initial_clusters not in (RANDOM_INIT, KMEANS_PLUS_PLUS_INIT):
        if initial_clusters == "kmc2":
            raise unsupported("initial_clusters='kmc2'; use 'kmeans_plus_plus'")
        raise ValueError(f"Unsupported initialization algorithm '{initial_clusters}'")
    if distance_metric not in (SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE):
        raise ValueError(f"Unsupported distance metric '{distance_metric}'")


class KMeans:
    def __init__(
        self,
        inputs: Any,
        num_clusters: Any,
        initial_clusters: Any = RANDOM_INIT,
        distance_metric: str = SQUARED_EUCLIDEAN_DISTANCE,
        use_mini_batch: bool = False,
        mini_batch_steps_per_iteration: int = 1,
        random_seed: int = 0,
        kmeans_plus_plus_num_retries: int = 2,
        kmc2_chain_length: int = 200,
    ) -> None:
        _check_choices(initial_clusters, distance_metric)
        self._inputs = inputs if isinstance(inputs, list) else [inputs]
        self._count, self._initial, self._is_cosine = (
            num_clusters,
            initial_clusters,
            distance_metric == COSINE_DISTANCE,
        )
        self._is_mini, self._period = use_mini_batch, int(mini_batch_steps_per_iteration)
        self._seed, self._retries = random_seed, kmeans_plus_plus_num_retries

    def _unit(self, x: Any) -> Any:
        return nn.l2_normalize(x, 1) if self._is_cosine else x

    def _new_centres(self, points: Any, wanted: Any) -> Any:
        if callable(self._initial):
            return self._initial(self._inputs, wanted)
        if not isinstance(self._initial, str):
            return convert_to_tensor(self._initial, dtypes.float32)

        def drawn() -> Any:
            if self._initial == KMEANS_PLUS_PLUS_INIT:
                seed = np.random.randint(2**31) if self._seed is None else self._seed
                return python_calls.py_func(
                    lambda x, n: _spread_out(x, n, seed, self._retries),
                    [self._unit(points), wanted],
                    dtypes.float32,
                )
            size = array.shape(points, out_type=dtypes.int64)[0]
            return array.gather(points, random.random_uniform([wanted], 0, size, dtypes.int64, self._seed))

        # A batch that is too small is used whole, and the next run of the op goes on from there.
        return control.cond(array.shape(points)[0] <= wanted, lambda: points, drawn)

    def _initializer(self, points: Any, copies: list[Any], is_ready: Any) -> Any:
        def grown() -> Any:
            old = copies[0]
            new = self._unit(self._new_centres(points, self._count - array.shape(old)[0]))
            centres = array.concat([array.reshape(old, [-1, array.shape(new)[1]]), new], 0)
            writes = [state.assign(copy, centres, validate_shape=False) for copy in copies]
            fits = checks.assert_less_equal(
                array.shape(centres)[0], self._count, message="Too many initial clusters"
            )
            with scopes.control_dependencies([fits, *writes]):
                return array.identity(
                    state.assign(is_ready, math.equal(array.shape(centres)[0], self._count))
                )

        return control.group(control.cond(is_ready, lambda: constant(True), grown))

    def _sums(self, points: Any, ids: Any) -> tuple[Any, Any]:
        sizes = math.unsorted_segment_sum(array.ones_like(ids), ids, self._count)
        return math.unsorted_segment_sum(points, ids, self._count), sizes

    def _mini_step(self, points: Any, ids: Any, centres: Any, counts: Any) -> Any:
        """Moves each centre to the mean of all the points that it has had."""
        sums, sizes = self._sums(points, ids)
        totals = math.cast(math.maximum(counts + sizes, 1), sums.dtype)[:, None]
        moves = (sums - math.cast(sizes, sums.dtype)[:, None] * centres) / totals
        with scopes.control_dependencies([moves]):
            return control.group(state.assign_add(centres, moves), state.assign_add(counts, sizes))

    def _synchronized(self, centres: Any, moving: Any, counts: Any, countdown: Any) -> Any:
        def publish() -> Any:
            writes = [
                state.assign(countdown, constant(self._period - 1, dtypes.int64)),
                state.assign(centres, self._unit(moving), validate_shape=False),
                state.assign(counts, array.zeros_like(counts)),
            ]
            with scopes.control_dependencies(writes):
                return constant(0, dtypes.int64)

        return control.cond(countdown <= 0, publish, lambda: array.identity(state.assign_sub(countdown, 1)))

    def training_graph(self) -> tuple[Any, ...]:
        """For each input all distances, the nearest centres and their distances; a flag and two ops."""

        def unsized(name: str) -> Any:
            return state.VariableV1(array.placeholder_with_default([], None), name=name, validate_shape=False)

        centres, is_ready = unsized(CLUSTERS_VAR_NAME), state.VariableV1(False, name="initialized")
        is_delayed = self._is_mini and self._period > 1
        moving = unsized("clusters_updated") if is_delayed else centres
        if is_delayed:
            countdown = state.VariableV1(self._period, dtype=dtypes.int64, name="update_in_steps")
        if self._is_mini:
            counts = state.VariableV1(
                (array.zeros if is_delayed else array.ones)([self._count], dtypes.int64)
            )
        inputs = [convert_to_tensor(x, dtypes.float32) for x in self._inputs]
        init_op = self._initializer(array.concat(inputs, 0), list(dict.fromkeys([centres, moving])), is_ready)

        inputs, table = [self._unit(x) for x in inputs], self._unit(centres)
        distances = []
        for x in inputs:
            products = math.matmul(x, table, transpose_b=True)
            if self._is_cosine:
                distances.append(1 - products)
            else:
                distances.append(
                    math.reduce_sum(x * x, 1, keepdims=True)
                    - 2 * products
                    + math.reduce_sum(table * table, 1)
                )
        ids = tuple(math.argmin(each, 1) for each in distances)
        scores = tuple(math.reduce_min(each, 1) for each in distances)

        points, all_ids = array.concat(inputs, 0), array.concat(list(ids), 0)
        if not self._is_mini:
            sums, sizes = self._sums(points, all_ids)
            step = state.assign(centres, self._unit(sums / (math.cast(sizes, sums.dtype)[:, None] + 1e-6)))
            return distances, ids, scores, is_ready, init_op, step
        with scopes.control_dependencies([all_ids]):
            before = [self._synchronized(centres, moving, counts, countdown)] if is_delayed else []
        with scopes.control_dependencies(before):
            step = self._mini_step(
                points,
                all_ids,
                *(
                    variable._ref() if hasattr(variable, "_ref") else variable
                    for variable in (moving, counts)
                ),
            )
        return distances, ids, scores, is_ready, init_op, step


class _ChoosesCentres(SessionRunHook):
    def __init__(self, init_op: Any, is_ready: Any) -> None:
        self._init_op, self._is_ready = init_op, is_ready

    def after_create_session(self, session: Any, coord: Any) -> None:
        while not session.run(self._is_ready):
            session.run(self._init_op)


class _StopsWhenSettled(SessionRunHook):
    def __init__(self, loss: Any, tolerance: float) -> None:
        self._loss, self._tolerance, self._last = loss, tolerance, None

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(self._loss)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        loss = run_values.results
        if self._last and abs(loss - self._last) / (1 + abs(self._last)) < self._tolerance:
            run_context.request_stop()
        self._last = loss


class KMeansClustering(Estimator):
    SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE = SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE
    RANDOM_INIT, KMEANS_PLUS_PLUS_INIT = RANDOM_INIT, KMEANS_PLUS_PLUS_INIT
    SCORE, CLUSTER_INDEX, ALL_DISTANCES = "score", "cluster_index", "all_distances"
    CLUSTER_CENTERS_VAR_NAME = CLUSTERS_VAR_NAME

    def __init__(
        self,
        num_clusters: Any,
        model_dir: Any = None,
        initial_clusters: Any = RANDOM_INIT,
        distance_metric: str = SQUARED_EUCLIDEAN_DISTANCE,
        random_seed: Any = 0,
        use_mini_batch: bool = True,
        mini_batch_steps_per_iteration: int = 1,
        kmeans_plus_plus_num_retries: int = 2,
        relative_tolerance: float | None = None,
        config: Any = None,
        feature_columns: Any = None,
    ) -> None:
        _check_choices(initial_clusters, distance_metric)
        options = use_mini_batch, mini_batch_steps_per_iteration, random_seed, kmeans_plus_plus_num_retries

        def model_fn(features: Any, mode: str) -> Any:
            if isinstance(features, dict):
                columns = [features[key] for key in sorted(features)]
                features = (
                    input_layer(features, feature_columns) if feature_columns else array.concat(columns, 1)
                )
            model = KMeans(features, num_clusters, initial_clusters, distance_metric, *options)
            (distances,), (ids,), (scores,), is_ready, init_op, step = model.training_graph()
            loss = math.reduce_sum(scores)
            summary.scalar("loss/raw", loss)
            train_op = control.with_dependencies([step, state.assign_add(get_global_step(), 1)], loss)
            hooks: list[Any] = [_ChoosesCentres(init_op, is_ready)]
            hooks += [] if relative_tolerance is None else [_StopsWhenSettled(loss, relative_tolerance)]
            found = {self.ALL_DISTANCES: distances, self.CLUSTER_INDEX: ids}
            served = {key: PredictOutput(value) for key, value in (found | {"serving_default": ids}).items()}
            return EstimatorSpec(
                mode, found, loss, train_op, {self.SCORE: means.mean(loss)}, served, training_hooks=hooks
            )

        super().__init__(model_fn, model_dir, config)

    def _each(self, input_fn: Any, key: str) -> Iterator[Any]:
        return (row[key] for row in self.predict(input_fn, predict_keys=[key]))

    def predict_cluster_index(self, input_fn: Any) -> Iterator[Any]:
        return self._each(input_fn, self.CLUSTER_INDEX)

    def score(self, input_fn: Any) -> Any:
        return self.evaluate(input_fn, steps=1)[self.SCORE]

    def transform(self, input_fn: Any) -> Iterator[Any]:
        return self._each(input_fn, self.ALL_DISTANCES)

    def cluster_centers(self) -> Any:
        return self.get_variable_value(CLUSTERS_VAR_NAME)


class KMeansEstimator(KMeansClustering):
    """tf.estimator.experimental.KMeans. Its `transform` gives Euclidean distances, not their squares."""

    def __init__(
        self,
        num_clusters: Any,
        model_dir: Any = None,
        initial_clusters: Any = RANDOM_INIT,
        distance_metric: str = SQUARED_EUCLIDEAN_DISTANCE,
        seed: Any = None,
        use_mini_batch: bool = True,
        mini_batch_steps_per_iteration: int = 1,
        kmeans_plus_plus_num_retries: int = 2,
        relative_tolerance: float | None = None,
        config: Any = None,
        feature_columns: Any = None,
    ) -> None:
        self._is_squared = distance_metric == SQUARED_EUCLIDEAN_DISTANCE
        super().__init__(
            num_clusters,
            model_dir,
            initial_clusters,
            distance_metric,
            seed,
            use_mini_batch,
            mini_batch_steps_per_iteration,
            kmeans_plus_plus_num_retries,
            relative_tolerance,
            config,
            feature_columns,
        )

    def transform(self, input_fn: Any) -> Iterator[Any]:
        return map(np.sqrt if self._is_squared else np.asarray, super().transform(input_fn))
