"""Arithmetic, casts, reductions, clipping, sorting and Fourier transforms."""

from tfcompat.namespaces.table import export

export("builders.math", "bitwise_and bitwise_or bitwise_xor invert left_shift right_shift", to="bitwise")
export("builders.math", "cast complex saturate_cast", to="dtypes tf")
export("builders.math", "cross global_norm matvec trace", to="linalg")
export("builders.math", "einsum matmul tensordot", to="linalg tf")
export(
    "builders.math",
    """accumulate_n bessel_i0 bessel_i0e bessel_i1 bessel_i1e betainc ceil conj cumprod
    cumulative_logsumexp digamma divide_no_nan=div_no_nan erf erfc expm1 floordiv floormod igamma
    igammac imag is_finite is_inf is_nan lbeta lgamma log log1p log_sigmoid logical_xor mod
    multiply_no_nan nextafter polygamma polyval real reciprocal reciprocal_no_nan reduce_std
    reduce_variance rint rsqrt segment_max segment_mean segment_min segment_prod segment_sum
    squared_difference unsorted_segment_max unsorted_segment_mean unsorted_segment_min
    unsorted_segment_prod unsorted_segment_sqrt_n unsorted_segment_sum xdivy xlogy zeta""",
    to="math",
)
export("builders.math", "sigmoid tanh", to="math nn tf")
export(
    "builders.math",
    """abs acos acosh add add_n asin asinh atan atan2 atanh cos cosh cumsum divide equal exp floor greater
    greater_equal less less_equal logical_and logical_not logical_or maximum minimum multiply negative
    not_equal pow round scalar_mul sign sin sinh sqrt square subtract tan truediv""",
    to="math tf",
)
export(
    "builders.math",
    "fft fft2d fft3d fftshift ifft ifft2d ifft3d ifftshift irfft irfft2d irfft3d rfft rfft2d rfft3d",
    to="signal",
)
export(
    "builders.math",
    """argsort clip_by_global_norm clip_by_norm clip_by_value histogram_fixed_width
    histogram_fixed_width_bins range realdiv sort truncatediv truncatemod""",
    to="tf",
)
export("builders.math", "argsort sort", to="contrib.framework", api=1)
export("builders.math", "is_finite is_inf is_nan", to="debugging tf", api=1)
export("builders.math", "reduce_euclidean_norm", to="math", api=1)
export(
    "builders.math",
    """angle argmax argmin bincount confusion_matrix count_nonzero reduce_all reduce_any reduce_logsumexp
    reduce_max reduce_mean reduce_min reduce_prod reduce_sum""",
    to="math tf",
    api=1,
)
export(
    "builders.math",
    "segment_mean=sparse_segment_mean segment_sqrt_n=sparse_segment_sqrt_n segment_sum=sparse_segment_sum",
    to="sparse",
    api=1,
)
export("builders.math", "irfft irfft2d irfft3d rfft rfft2d rfft3d", to="spectral", api=1)
export("builders.math", "fft fft2d fft3d ifft ifft2d ifft3d", to="spectral tf", api=1)
export(
    "builders.math",
    """accumulate_n arg_max arg_min betainc ceil clip_by_average_norm conj cross cumprod digamma div
    div_no_nan erf erfc expm1 floor_div floordiv floormod global_norm igamma igammac imag lbeta lgamma
    lin_space=linspace linspace log log1p log_sigmoid logical_xor mod polygamma real reciprocal rint
    rsqrt segment_max segment_mean segment_min segment_prod segment_sum sparse_matmul
    sparse_segment_mean sparse_segment_sqrt_n sparse_segment_sum squared_difference to_bfloat16
    to_complex128 to_complex64 to_double to_float to_int32 to_int64 trace unsorted_segment_max
    unsorted_segment_mean unsorted_segment_min unsorted_segment_prod unsorted_segment_sqrt_n
    unsorted_segment_sum zeta""",
    to="tf",
    api=1,
)
export(
    "builders.math",
    "bitwise_and bitwise_or bitwise_xor invert left_shift population_count right_shift",
    to="python.ops.bitwise_ops",
)
export(
    "builders.math",
    "clip_by_average_norm clip_by_global_norm clip_by_norm clip_by_value global_norm",
    to="python.ops.clip_ops",
)
export("builders.math", "confusion_matrix remove_squeezable_dimensions", to="python.ops.confusion_matrix")
export("builders.math", "histogram_fixed_width histogram_fixed_width_bins", to="python.ops.histogram_ops")
export(
    "builders.math",
    """_bucketize=bucketize abs accumulate_n acos acosh add add_n add_v2 angle approximate_equal arg_max
    arg_min argmax argmin asin asinh atan atan2 atanh batch_mat_mul=batch_matmul bessel_i0e bessel_i1e
    betainc bincount bucketize cast ceil complex conj cos cosh count_nonzero cross cumprod cumsum
    cumulative_logsumexp digamma div div_no_nan divide divide_no_nan=div_no_nan equal erf erfc exp expm1
    floor floor_div floor_mod=floormod floordiv floormod greater greater_equal igamma igammac imag
    is_finite is_inf is_nan less less_equal lgamma lin_space=linspace linspace log log1p log_sigmoid
    logical_and logical_not logical_or logical_xor matmul matvec maximum minimum mod mul=multiply
    multiply multiply_no_nan neg=negative negative next_after=nextafter nextafter not_equal polygamma
    polyval pow range real real_div=realdiv realdiv reciprocal reciprocal_no_nan reduce_all reduce_any
    reduce_euclidean_norm reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod reduce_std
    reduce_sum reduce_variance reduced_shape rint round rsqrt saturate_cast scalar_mul segment_max
    segment_mean segment_min segment_prod segment_sum sigmoid sign sin sinh sparse_mat_mul=sparse_matmul
    sparse_matmul sparse_segment_mean sparse_segment_sqrt_n sparse_segment_sum sqrt square
    squared_difference sub=subtract subtract tan tanh tensordot to_bfloat16 to_complex128 to_complex64
    to_double to_float to_int32 to_int64 trace truediv truncate_div=truncatediv truncate_mod=truncatemod
    truncatediv truncatemod unsorted_segment_max unsorted_segment_mean unsorted_segment_min
    unsorted_segment_prod unsorted_segment_sqrt_n unsorted_segment_sum xdivy xlogy zeta""",
    to="python.ops.math_ops",
)
export(
    "builders.math",
    "fft fft2d fft3d fftshift ifft ifft2d ifft3d ifftshift irfft irfft2d irfft3d rfft rfft2d rfft3d",
    to="python.ops.signal.fft_ops",
)
export("builders.math", "argsort sort", to="python.ops.sort_ops")
export("builders.math", "bessel_i0 bessel_i1 einsum lbeta", to="python.ops.special_math_ops")

# Spellings from before TensorFlow 1.0.
export(
    "builders.math",
    "batch_matmul complex_abs=abs inv=reciprocal mul=multiply neg=negative sub=subtract",
    to="tf",
    api=1,
)
