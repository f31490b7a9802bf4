"""Linear algebra."""

from tfcompat.namespaces.table import export

_LINALG = "builders.linalg"
_OLD_NAMES = (
    "cholesky cholesky_solve matrix_determinant matrix_inverse matrix_solve matrix_solve_ls "
    "matrix_triangular_solve qr self_adjoint_eig self_adjoint_eigvals svd"
)
export(_LINALG, f"{_OLD_NAMES} norm", to="tf python.ops.linalg_ops", api=1)
export(_LINALG, "eye matrix_square_root", to="tf python.ops.linalg_ops")
export(_LINALG, "log_matrix_determinant lu matrix_logarithm", to="python.ops.linalg_ops")
export(_LINALG, "eye", to="python.ops.linalg_ops_impl")

_HOMES = "linalg python.ops.linalg.linalg python.ops.linalg.linalg_impl"
export(
    _LINALG,
    "adjoint cholesky cholesky_solve det=matrix_determinant eigh=self_adjoint_eig "
    "eigvalsh=self_adjoint_eigvals expm=matrix_exponential eye inv=matrix_inverse logdet "
    "logm=matrix_logarithm lstsq=matrix_solve_ls lu matrix_rank pinv qr slogdet=log_matrix_determinant "
    "solve=matrix_solve sqrtm=matrix_square_root svd triangular_solve=matrix_triangular_solve "
    "tridiagonal_matmul tridiagonal_solve",
    to=_HOMES,
)
export(_LINALG, "norm", to=_HOMES, api=1)
export(_LINALG, "matrix_exponential", to="python.ops.linalg.linalg_impl")
