"""`tf.image` without its resizes."""

from tfcompat.namespaces.table import export

_IMAGE = "builders.image"
_PLACES = "image python.ops.image_ops python.ops.image_ops_impl"
export(
    _IMAGE,
    """adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_jpeg_quality
    adjust_saturation central_crop combined_non_max_suppression convert_image_dtype
    crop_to_bounding_box encode_png flip_left_right flip_up_down grayscale_to_rgb hsv_to_rgb
    image_gradients non_max_suppression non_max_suppression_overlaps non_max_suppression_padded
    non_max_suppression_with_scores pad_to_bounding_box per_image_standardization psnr
    random_brightness random_contrast random_flip_left_right random_flip_up_down random_hue
    random_jpeg_quality random_saturation resize_with_crop_or_pad=resize_image_with_crop_or_pad
    rgb_to_grayscale rgb_to_hsv rgb_to_yiq rgb_to_yuv rot90 sobel_edges ssim ssim_multiscale
    total_variation transpose yiq_to_rgb yuv_to_rgb""",
    to=_PLACES,
)
export(
    _IMAGE,
    """crop_and_resize draw_bounding_boxes extract_glimpse resize_image_with_crop_or_pad
    resize_image_with_pad sample_distorted_bounding_box transpose_image=transpose""",
    to=_PLACES,
    api=1,
)
export(
    _IMAGE,
    """decode_and_crop_jpeg decode_bmp decode_gif decode_image decode_jpeg decode_png encode_jpeg
    extract_jpeg_shape is_jpeg""",
    to=f"io {_PLACES}",
)
