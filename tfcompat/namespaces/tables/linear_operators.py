"""tf.linalg.LinearOperator and its kinds."""

from tfcompat.namespaces.table import export

_OURS, _HOME = "builders.linalg.operators", "python.ops.linalg"
for _module, _kinds, _home in [
    ("base", [""], ""),
    ("stored", ["FullMatrix"], "_full_matrix"),
    ("stored", ["LowerTriangular"], "_lower_triangular"),
    ("stored", ["Diag"], "_diag"),
    ("stored", ["Householder"], "_householder"),
    ("stored", ["Toeplitz"], "_toeplitz"),
    ("identities", ["Identity", "ScaledIdentity"], "_identity"),
    ("identities", ["Zeros"], "_zeros"),
    ("circulant", ["Circulant", "Circulant2D", "Circulant3D"], "_circulant"),
    ("combined", ["Adjoint"], "_adjoint"),
    ("combined", ["Inversion"], "_inversion"),
    ("combined", ["Composition"], "_composition"),
    ("combined", ["BlockDiag"], "_block_diag"),
    ("combined", ["Kronecker"], "_kronecker"),
    ("combined", ["LowRankUpdate"], "_low_rank_update"),
]:
    _names = " ".join(f"LinearOperator{kind}" for kind in _kinds)
    export(f"{_OURS}.{_module}", _names, to=f"linalg {_HOME}.linalg {_HOME}.linear_operator{_home}")
    # Programs for 1.4 and older find them in contrib.
    export(f"{_OURS}.{_module}", _names, to="contrib.linalg", api=1)
export(f"{_OURS}.stored", "LinearOperatorTriL=LinearOperatorLowerTriangular", to="contrib.linalg", api=1)
export(
    f"{_OURS}.base",
    """broadcast_matrix_batch_dims cholesky_solve_with_broadcast matrix_solve_with_broadcast
    matrix_triangular_solve_with_broadcast""",
    to=f"{_HOME}.linear_operator_util",
)
