"""contrib.tensor_forest."""

from tfcompat.namespaces.table import alias, computed, export

_ROOT = "contrib.tensor_forest"
_HOMES = {
    "python.tensor_forest": {
        "params": """CLASSIFICATION_LEAF_MODEL_TYPES FINISH_TYPES ForestHParams PRUNING_TYPES
            REGRESSION_MODEL_TYPE SPLIT_TYPES build_params_proto parse_number_or_string_to_proto""",
        "variables": "ForestVariables TreeVariables",
        "graphs": "RandomForestGraphs RandomTreeGraphs",
    },
    "python.ops.data_ops": {
        "data": "CastToFloat DATA_CATEGORICAL DATA_FLOAT ParseDataTensorOrDict ParseLabelTensorOrDict"
    },
    "client.random_forest": {
        "hooks": "LOSS_NAME TensorForestLossHook TensorForestRunOpAtEndHook",
        "estimator": """ALL_SERVING_KEY CoreTensorForestEstimator EPSILON KEYS_NAME TREE_PATHS_PREDICTION_KEY
            VARIANCE_PREDICTION_KEY""",
        "learn_estimator": "TensorForestEstimator",
    },
}
for _home, _modules in _HOMES.items():
    alias(f"{_ROOT}.{_home.rpartition('.')[2]}", f"{_ROOT}.{_home}", api=1)
    for _module, _names in _modules.items():
        export(f"toolkits.contrib.forest.{_module}", _names, to=f"{_ROOT}.{_home}", api=1)
computed(f"{_ROOT}.proto.*_pb2 contrib.decision_trees.proto.*_pb2", "framework.protos:module_at", api=1)
