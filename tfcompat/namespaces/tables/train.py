"""Optimizers, schedules, moving averages, the global step and clusters."""

from tfcompat.namespaces.table import computed, export

_TRAIN = "train python.training.training"


def _train(module: str, names: str, home: str) -> None:
    """Publishes in tf.train and in the module of `python.training` that homes the names."""
    export(f"training.{module}", names, to=f"{_TRAIN} python.training.{home}", api=1)


for _module, _name, _home in [
    ("base", "", "optimizer"),
    ("descent", "GradientDescent", "gradient_descent"),
    ("descent", "ProximalGradientDescent", "proximal_gradient_descent"),
    ("descent", "Momentum", "momentum"),
    ("adam", "Adam", "adam"),
    ("adaptive", "Adagrad", "adagrad"),
    ("adaptive", "AdagradDA", "adagrad_da"),
    ("adaptive", "ProximalAdagrad", "proximal_adagrad"),
    ("adaptive", "Adadelta", "adadelta"),
    ("adaptive", "RMSProp", "rmsprop"),
    ("adaptive", "Ftrl", "ftrl"),
]:
    _train(f"optimizers.{_module}", f"{_name}Optimizer", _home)
export("training.optimizers.base", "_deduplicate_indexed_slices _var_key", to="python.training.optimizer")
export(
    "training.slots",
    "create_slot create_slot_with_initializer create_zeros_slot",
    to="python.training.slot_creator",
)

_train(
    "schedules",
    """cosine_decay cosine_decay_restarts exponential_decay inverse_time_decay linear_cosine_decay
    natural_exp_decay noisy_linear_cosine_decay piecewise_constant polynomial_decay""",
    "learning_rate_decay",
)
export("training.schedules", "piecewise_constant_decay=piecewise_constant", to="train", api=1)

_AVERAGES = "python.training.moving_averages"
export("training.moving_averages", "ExponentialMovingAverage", to=f"{_TRAIN} {_AVERAGES}")
export("training.moving_averages", "assign_moving_average weighted_moving_average", to=_AVERAGES)

_train(
    "global_step",
    "assert_global_step create_global_step get_global_step get_or_create_global_step global_step",
    "training_util",
)
export(
    "training.global_step",
    "GLOBAL_STEP_READ_KEY _get_global_step_read _get_or_create_global_step_read _increment_global_step",
    to="python.training.training_util",
)

_train("clusters", "replica_device_setter", "device_setter")
export("training.clusters", "STANDARD_PS_OPS", to="python.training.device_setter")
export("training.clusters", "ClusterSpec", to=f"{_TRAIN} python.training.server_lib")

computed("python.training.training_ops python.training.gen_training_ops", "builders.raw_ops:members")

_CONTRIB = "contrib.opt.python.training"
for _module, _names, _home in [
    ("adam_variants", "LazyAdamOptimizer", "lazy_adam_optimizer"),
    ("adam_variants", "NadamOptimizer", "nadam_optimizer"),
    ("adam_variants", "AdaMaxOptimizer", "adamax"),
    ("signs", "AddSignOptimizer", "addsign"),
    ("signs", "PowerSignOptimizer", "powersign"),
    ("lars", "LARSOptimizer", "lars_optimizer"),
    ("weight_decay", "AdamWOptimizer MomentumWOptimizer", "weight_decay_optimizers"),
    (
        "weight_decay",
        "DecoupledWeightDecayExtension extend_with_decoupled_weight_decay",
        "weight_decay_optimizers",
    ),
    ("wrappers", "MovingAverageOptimizer", "moving_average_optimizer"),
    ("wrappers", "VariableClippingOptimizer", "variable_clipping_optimizer"),
    ("wrappers", "MultitaskOptimizerWrapper clip_gradients_by_global_norm", "multitask_optimizer_wrapper"),
    ("external", "ExternalOptimizerInterface ScipyOptimizerInterface", "external_optimizer"),
]:
    export(f"training.extra_optimizers.{_module}", _names, to=f"contrib.opt {_CONTRIB}.{_home}", api=1)
export(
    "training.extra_optimizers.signs",
    "get_cosine_decay_fn get_linear_decay_fn get_restart_decay_fn",
    to=f"{_CONTRIB}.sign_decay",
    api=1,
)
export(
    "training.extra_optimizers.one_replica",
    "SyncReplicasOptimizer",
    to=f"{_TRAIN} python.training.sync_replicas_optimizer",
    api=1,
)
