"""tf.contrib's framework, layers, losses, training and slim, and the MNIST tutorial."""

from tfcompat.namespaces.table import alias, computed, export, export_all

_FRAMEWORK, _LAYERS = "contrib.framework.python", "contrib.layers.python.layers"
_SLIM, _TRAINING = "contrib.slim.python.slim", "contrib.training.python.training"
_NETS, _DATASETS = f"{_SLIM}.nets", "contrib.learn.python.learn.datasets"
_TUTORIAL = "examples.tutorials.mnist"


def _ours(module: str, names: str, to: str) -> None:
    export(f"toolkits.contrib.{module}", names, to=to, api=1)


_OPS = f"contrib.framework {_FRAMEWORK}.ops contrib.slim"
_VARIABLES = f"{_OPS} {_FRAMEWORK}.ops.variables"
_TENSOR_UTIL = f"contrib.framework {_FRAMEWORK}.framework {_FRAMEWORK}.framework.tensor_util"
_ours(
    "framework.arg_scopes",
    "add_arg_scope arg_scope_func_key arg_scoped_arguments current_arg_scope has_arg_scope",
    _OPS,
)
_ours("framework.arg_scopes", "arg_scope", "contrib.framework contrib.slim")
_ours("framework.arg_scopes", "arg_scope=as_module", f"{_FRAMEWORK}.ops")
_ours(
    "framework.variables",
    """VariableDeviceChooser add_model_variable assert_or_get_global_step assign_from_values
    assign_from_values_fn filter_variables get_local_variables get_model_variables get_trainable_variables
    get_unique_variable get_variable_full_name get_variables get_variables_by_name get_variables_by_suffix
    get_variables_to_restore global_variable local_variable model_variable variable zero_initializer""",
    _VARIABLES,
)
export(
    "training.global_step",
    "assert_global_step create_global_step get_global_step get_or_create_global_step",
    to=_VARIABLES,
    api=1,
)
_ours(
    "framework.tensors",
    "assert_scalar_int reduce_sum_n remove_squeezable_dimensions with_same_shape with_shape",
    _TENSOR_UTIL,
)
_ours("framework.tensors", "get_graph_from_inputs py_func", f"contrib.framework {_FRAMEWORK}.ops")
_ours(
    "framework.tensors",
    "BoundedTensorSpec get_placeholders prepend_name_scope strip_name_scope",
    "contrib.framework",
)
export("framework.tensor", "is_tensor", to=_TENSOR_UTIL, api=1)
export("framework.sparse_tensor", "convert_to_tensor_or_sparse_tensor", to=_TENSOR_UTIL, api=1)
export("framework.tensor_spec", "TensorSpec", to="contrib.framework", api=1)
export("framework.scopes", "get_name_scope", to=f"contrib.framework {_FRAMEWORK}.ops", api=1)
export("builders.control", "smart_case smart_cond smart_constant_value", to="contrib.framework", api=1)
export(
    "toolkits.platform.deprecation",
    "deprecated deprecated_arg_values deprecated_args",
    to=f"contrib.framework {_FRAMEWORK}.framework contrib.slim",
    api=1,
)
_ours("framework.restoring", "assign_from_checkpoint assign_from_checkpoint_fn", _VARIABLES)
_ours(
    "framework.restoring",
    "init_from_checkpoint list_variables load_checkpoint load_variable",
    f"contrib.framework {_FRAMEWORK}.framework {_FRAMEWORK}.framework.checkpoint_utils",
)

_CONVOLUTIONS = " ".join(
    f"convolution{kind} conv{kind}=convolution{kind}"
    for kind in ("1d", "2d", "3d", "2d_in_plane", "2d_transpose", "3d_transpose")
)
# (our module, TensorFlow's, names)
for _module, _home, _names in (
    ("convolutions", "layers", f"{_CONVOLUTIONS} convolution separable_convolution2d"),
    ("convolutions", "layers", "separable_conv2d=separable_convolution2d"),
    ("dense", "layers", "bias_add elu fully_connected linear relu relu6 repeat stack"),
    ("dense", "layers", "legacy_fully_connected legacy_linear legacy_relu"),
    ("batch_normalization", "layers", "batch_norm"),
    ("normalization", "layers", "layer_norm poincare_normalize unit_norm"),
    ("normalization", "normalization", "group_norm instance_norm"),
    ("divisive", "layers", "GDN gdn"),
    ("pooling", "layers", "avg_pool2d avg_pool3d max_pool2d max_pool3d maxout pool spatial_softmax"),
    ("stateless", "layers", "dense_to_sparse dropout flatten one_hot_encoding scale_gradient softmax"),
    ("stateless", "layers", "images_to_sequence sequence_to_images"),
    ("embeddings", "encoders", "bow_encoder embed_sequence"),
    ("embeddings", "embedding_ops", "embedding_lookup_unique safe_embedding_lookup_sparse"),
    ("reversible", "rev_block_lib", "RevBlock recompute_grad rev_block"),
    ("initializers", "initializers", "variance_scaling_initializer xavier_initializer"),
    ("initializers", "initializers", "xavier_initializer_conv2d"),
    ("regularizers", "regularizers", "l1_l2_regularizer l1_regularizer l2_regularizer"),
    ("regularizers", "regularizers", "apply_regularization sum_regularizer"),
    (
        "optimizers",
        "optimizers",
        "OPTIMIZER_CLS_NAMES OPTIMIZER_SUMMARIES adaptive_clipping_fn optimize_loss",
    ),
    ("summaries", "summaries", "summarize_activation summarize_activations summarize_collection"),
    ("summaries", "summaries", "summarize_tensor summarize_tensors"),
    ("summaries", "summaries", "summarize_biases summarize_variables summarize_weights"),
):
    _ours(f"layers.{_module}", _names, f"contrib.layers contrib.slim {_LAYERS} {_LAYERS}.{_home}")
    alias(f"contrib.{'layers' if _home == 'summaries' else 'slim'}.{_home}", f"{_LAYERS}.{_home}", api=1)
_ours(
    "layers.utils",
    """NamedOutputs append_tensor_alias channel_dimension collect_named_outputs constant_value
    convert_collection_to_dict gather_tensors_aliases get_tensor_aliases get_variable_collections
    last_dimension n_positive_integers smart_cond static_cond two_element_tuple""",
    f"{_LAYERS}.utils",
)
alias("contrib.slim.utils", f"{_LAYERS}.utils", api=1)
alias("contrib.slim.variables", f"{_FRAMEWORK}.ops.variables", api=1)

_METRIC = "contrib.losses.python.metric_learning"
_LOSSES = "contrib.losses contrib.losses.python.losses contrib.losses.python.losses.loss_ops"
_ours(
    "losses.weighted",
    """absolute_difference add_loss compute_weighted_loss cosine_distance get_total_loss hinge_loss log_loss
    mean_pairwise_squared_error mean_squared_error sigmoid_cross_entropy softmax_cross_entropy
    sparse_softmax_cross_entropy""",
    _LOSSES,
)
export("models.losses.totals", "get_losses get_regularization_losses", to=_LOSSES, api=1)
export_all(
    "toolkits.contrib.losses.metric_learning",
    to=f"contrib.losses.metric_learning {_METRIC} {_METRIC}.metric_loss_ops",
    api=1,
)
alias("contrib.slim.losses", "contrib.losses", api=1)
alias("contrib.slim.metrics", "contrib.metrics", api=1)

_ours("training.hparams", "HParams parse_values", f"contrib.training {_TRAINING}.hparam")
_ours("slim.model_analyzer", "analyze_ops analyze_vars tensor_description", f"{_SLIM}.model_analyzer")
_TRAIN_OPS, _LEARNING = f"contrib.training {_TRAINING}.training", f"{_SLIM}.learning"
_ours("training.train_ops", "clip_gradient_norms multiply_gradients", f"{_TRAIN_OPS} {_LEARNING}")
_ours("training.train_ops", "add_gradients_summaries clip_gradient_norms_fn create_train_op", _TRAIN_OPS)
_ours("slim.train_ops", "add_gradients_summaries create_train_op", _LEARNING)
export_all("toolkits.contrib.slim.summaries", to=f"{_SLIM}.summaries", api=1)
for _name in ("learning", "model_analyzer", "summaries"):
    alias(f"contrib.slim.{_name}", f"{_SLIM}.{_name}", api=1)

_ours("slim.nets.chains", "vgg_16 vgg_19 vgg_a vgg_arg_scope vgg_d=vgg_16 vgg_e=vgg_19", f"{_NETS}.vgg")
_ours("slim.nets.chains", "alexnet_v2 alexnet_v2_arg_scope", f"{_NETS}.alexnet")
_ours("slim.nets.chains", "overfeat overfeat_arg_scope", f"{_NETS}.overfeat")
_ours(
    "slim.nets.resnets",
    "Block conv2d_same resnet_arg_scope stack_blocks_dense subsample",
    f"{_NETS}.resnet_utils",
)
computed(f"{_NETS}.resnet_v1 {_NETS}.resnet_v2", "toolkits.contrib.slim.nets.resnets:members", api=1)
for _name in ("inception_v1", "inception_v2", "inception_v3"):
    _ours(
        "slim.nets.inception", f"{_name} {_name}_arg_scope {_name}_base", f"{_NETS}.inception {_NETS}.{_name}"
    )
alias(f"{_NETS}.resnet_v1.resnet_utils {_NETS}.resnet_v2.resnet_utils", f"{_NETS}.resnet_utils", api=1)
alias("contrib.slim.nets", _NETS, api=1)

_ours(
    "datasets.base",
    "Dataset Datasets load_csv_with_header load_csv_without_header maybe_download",
    f"{_DATASETS}.base",
)
_ours(
    "datasets.mnist",
    "DEFAULT_SOURCE_URL DataSet dense_to_one_hot extract_images extract_labels load_mnist read_data_sets",
    f"{_DATASETS}.mnist {_TUTORIAL}.input_data",
)
_ours("datasets.mnist", "load_dataset", _DATASETS)
alias("contrib.learn.datasets", _DATASETS, api=1)
export_all("toolkits.contrib.datasets.mnist_model", to=f"{_TUTORIAL}.mnist", api=1)
