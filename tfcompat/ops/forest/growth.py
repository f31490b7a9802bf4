"""What a tree's leaves gather in order to split.

A leaf's first examples each propose a split, at their own value of a random feature. The later ones are
summed, in all and on the left of each proposal. When there are enough, the best proposal is taken.
"""

from __future__ import annotations

import secrets
from typing import Any

import numpy as np

from tfcompat.framework import protos
from tfcompat.ops.forest import trees
from tfcompat.ops.forest.settings import MAX_CANDIDATES, at_depth
from tfcompat.ops.forest.trees import Split
from tfcompat.ops.random.philox import Stream


def _rank_among_equals(keys: np.ndarray) -> np.ndarray:
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


class Growth:
    """Arrays with a row, or slot, for each leaf.

    A row of sums holds the weight of each class, or each output's sum, each one's sum of squares and a count.
    """

    def __init__(self, settings: Any) -> None:
        self.settings, self.outputs = settings, settings.num_outputs
        self.slots: dict[int, int] = {}  # By node.
        width = 2 * self.outputs + 1 if settings.is_regression else self.outputs
        self.depths, self.wanted, self.proposed = np.zeros((3, 0), np.int64)
        self.enough, self.weights = np.zeros((2, 0), np.float32)
        self.totals, self.lefts = np.zeros((0, width), np.float32), np.zeros((0, 0, width), np.float32)
        self.features, self.tests = np.zeros((0, 0), np.int32), np.zeros((0, 0), np.int8)
        self.thresholds = np.zeros((0, 0), np.float32)

    def _make_room(self, slots: int, candidates: int) -> None:
        rows, columns = self.features.shape
        more = max(rows, slots - rows) * (slots > rows), max(candidates - columns, 0)
        if any(more):
            for name in ("depths", "wanted", "proposed", "enough", "weights", "totals"):
                held = getattr(self, name)
                setattr(self, name, np.pad(held, [(0, more[0]), (0, 0)][: held.ndim]))
            for name in ("lefts", "features", "tests", "thresholds"):
                held = getattr(self, name)
                setattr(self, name, np.pad(held, [(0, more[0]), (0, more[1]), (0, 0)][: held.ndim]))

    def wanted_at(self, depth: int) -> int:
        wanted = at_depth(self.settings.num_splits_to_consider, depth)
        if not 1 <= wanted <= MAX_CANDIDATES:
            raise ValueError(f"num_splits_to_consider must be from 1 to {MAX_CANDIDATES}, not {wanted}")
        return int(wanted)

    def start(self, node: int, depth: int) -> int:
        """Gives the leaf an empty slot."""
        wanted = self.wanted_at(depth)
        slot = self.slots.setdefault(node, len(self.slots))
        self._make_room(slot + 1, wanted)
        self.depths[slot], self.wanted[slot] = depth, wanted
        self.enough[slot] = np.trunc(at_depth(self.settings.split_after_samples, depth))
        self.proposed[slot] = self.weights[slot] = self.totals[slot] = self.lefts[slot] = 0
        return slot

    def hand_down(self, node: int, first_child: int) -> None:
        depth = int(self.depths[self.slots[node]]) + 1
        self.slots[first_child] = self.slots.pop(node)
        self.start(first_child, depth)
        self.start(first_child + 1, depth)

    def add(
        self, leaves: np.ndarray, data: Any, labels: Any, weights: Any, categorical: np.ndarray, seed: int
    ) -> list[int]:
        """Takes a batch, and returns the leaves that are ready to split."""
        nodes, which = np.unique(leaves, return_inverse=True)
        for node in nodes.tolist():
            if node not in self.slots:  # The tree was given without its statistics.
                self.start(node, 0)
        own_slots = np.array([self.slots[node] for node in nodes.tolist()], np.int64)
        slots = own_slots[which]
        places = self.proposed[slots] + _rank_among_equals(slots)
        proposes = places < self.wanted[slots]
        if proposes.any():
            self._propose(slots[proposes], places[proposes], data[proposes], categorical, seed)
        rows = np.flatnonzero(~proposes)
        before = self.weights[own_slots]
        self._count(slots[rows], rows, data, labels[rows], weights[rows])

        ready = self.weights[own_slots] >= self.enough[own_slots]
        if not self.settings.is_regression:
            ready &= np.count_nonzero(self.totals[own_slots], axis=1) > 1

        def moment(index: int) -> int:
            own = rows[which[rows] == index]
            reached = before[index] + np.cumsum(weights[own]) >= self.enough[own_slots[index]]
            return int(own[np.argmax(reached)]) if own.size else 0

        # TensorFlow mostly splits first the leaf that was ready last, which shows only at `max_nodes`.
        return nodes[sorted(np.flatnonzero(ready).tolist(), key=moment, reverse=True)].tolist()

    def _propose(self, slots: Any, places: Any, data: Any, categorical: np.ndarray, seed: int) -> None:
        # As in TensorFlow, a seeded stream starts again with each batch.
        key, zero = np.uint64(seed % 2**64 or secrets.randbits(64)), np.uint64(0)
        features = Stream(np, key, zero, zero).words(len(slots)) % np.uint32(data.shape[1])
        self.features[slots, places] = features
        self.thresholds[slots, places] = data[np.arange(len(data)), features]
        ordered = self.settings.inequality_test_type
        self.tests[slots, places] = np.where(categorical[features], trees.EQUAL, ordered)
        np.add.at(self.proposed, slots, 1)

    def _count(self, slots: Any, rows: Any, data: Any, labels: Any, weights: Any) -> None:
        values = data[rows[:, None], self.features[slots]]
        left = trees.goes_left(values, self.tests[slots], self.thresholds[slots])
        np.add.at(self.weights, slots, weights)
        if self.settings.is_regression:
            sums = np.concatenate([labels, labels * labels, np.ones_like(labels[:, :1])], 1)
            np.add.at(self.totals, slots, sums)
            np.add.at(self.lefts, slots, np.where(left[:, :, None], sums[:, None], 0))
        else:
            examples, places = np.nonzero(left)
            np.add.at(self.totals, (slots, labels), weights)
            flat = np.ravel_multi_index((slots[examples], places, labels[examples]), self.lefts.shape)
            np.add.at(self.lefts.reshape(-1), flat, weights[examples])

    def best(self, node: int) -> tuple[Split, np.ndarray] | None:
        """The best proposal with examples on both sides, and the values of the two leaves that it makes."""
        slot, outputs = self.slots[node], self.outputs
        left = self.lefts[slot, : self.proposed[slot]]
        sides = np.stack([left, self.totals[slot] - left])
        with np.errstate(all="ignore"):
            if self.settings.is_regression:
                sizes = sides[..., -1]
                values = sides[..., :outputs] / sizes[..., None]
                impurities = (sides[..., outputs:-1] / sizes[..., None] - values * values).sum(-1)
            else:  # The weight times the Gini impurity, smoothed by one more example of each class.
                sizes, values = sides.sum(-1), sides
                smoothed = sizes + outputs
                squares = (sides * sides).sum(-1) + 2 * sizes + outputs
                impurities = sizes * (1 - squares / (smoothed * smoothed))
        scores = impurities.sum(0)
        usable = np.flatnonzero((sizes > 0).all(0) & np.isfinite(scores))
        if not usable.size:
            return None
        place = usable[np.argmin(scores[usable])]
        return self._split(slot, place), values[:, place]

    def _split(self, slot: int, place: int) -> Split:
        return Split(*(held[slot, place].item() for held in (self.features, self.tests, self.thresholds)))

    # In a checkpoint. Without `checkpoint_stats` it holds only each leaf's depth.

    def _write_sums(self, stat: Any, sums: np.ndarray) -> None:
        if self.settings.is_regression:
            trees.write_values(sums[: self.outputs], stat.regression.mean_output)
            trees.write_values(sums[self.outputs : -1], stat.regression.mean_output_squares)
            stat.weight_sum = sums[-1]
        else:
            counts, is_sparse = stat.classification, self.settings.stats_type == trees.SPARSE
            trees.write_values(sums, counts.dense_counts, counts.sparse_counts if is_sparse else None)

    def _read_sums(self, stat: Any) -> np.ndarray:
        counts, moments = stat.classification, stat.regression
        if not self.settings.is_regression:
            return trees.read_values(self.outputs, counts.dense_counts, counts.sparse_counts)
        parts = [
            trees.read_values(self.outputs, x) for x in (moments.mean_output, moments.mean_output_squares)
        ]
        return np.concatenate([*parts, [stat.weight_sum]])

    def to_bytes(self) -> bytes:
        stats = protos.FertileStats()
        for node, slot in sorted(self.slots.items(), reverse=True):
            saved = stats.node_to_slot.add(node_id=node, depth=self.depths[slot])
            if self.settings.checkpoint_stats:
                self._write_sums(saved.post_init_leaf_stats, self.totals[slot])
                saved.post_init_leaf_stats.weight_sum = self.weights[slot]
                for place in range(self.proposed[slot]):
                    candidate = saved.candidates.add()
                    trees.write_split(candidate.split, self._split(slot, place))
                    self._write_sums(candidate.left_stats, self.lefts[slot, place])
        return stats.SerializeToString(deterministic=True)

    @classmethod
    def from_bytes(cls, settings: Any, data: bytes) -> Growth:
        growth = cls(settings)
        for saved in protos.FertileStats.FromString(data).node_to_slot:
            slot = growth.start(saved.node_id, saved.depth)
            growth.totals[slot] = growth._read_sums(saved.post_init_leaf_stats)
            growth.weights[slot] = saved.post_init_leaf_stats.weight_sum
            candidates = saved.candidates[: growth.wanted[slot]]
            growth.proposed[slot] = len(candidates)
            for place, candidate in enumerate(candidates):
                at = slot, place
                growth.features[at], growth.tests[at], growth.thresholds[at] = trees.read_split(
                    candidate.split
                )
                growth.lefts[at] = growth._read_sums(candidate.left_stats)
        if not growth.slots:
            growth.start(0, 0)
        return growth
