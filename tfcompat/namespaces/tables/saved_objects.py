"""The SavedModels of TensorFlow 2."""

from tfcompat.namespaces.table import export

_OBJECTS = "training.saved_model.objects"
export(f"{_OBJECTS}.saving", "save", to="saved_model saved_model.experimental python.saved_model.save")
export(f"{_OBJECTS}.loading", "load", to="python.saved_model.load")
export(f"{_OBJECTS}.loading", "load", to="saved_model", api=2)
export(f"{_OBJECTS}.loading", "load_v2=load", to="saved_model", api=1)
export(f"{_OBJECTS}.asset", "Asset", to="saved_model python.trackable.asset")
export(f"{_OBJECTS}.options", "SaveOptions", to="saved_model python.saved_model.save_options")
export(f"{_OBJECTS}.options", "LoadOptions", to="python.saved_model.load_options")
export(f"{_OBJECTS}.options", "LoadOptions", to="saved_model", api=2)
export(
    "pipelines.structured_values",
    "NotEncodableError StructureCoder can_encode decode_proto encode_structure",
    to="python.saved_model.nested_structure_coder",
)
