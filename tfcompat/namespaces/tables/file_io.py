"""tf.gfile, tf.io.gfile and tf.python_io."""

from tfcompat.namespaces.table import export, export_all

export(
    "formats.file_io",
    """Copy=copy DeleteRecursively=delete_recursively Exists=file_exists Glob=get_matching_files
    IsDirectory=is_directory ListDirectory=list_directory MakeDirs=recursive_create_dir MkDir=create_dir
    Remove=delete_file Rename=rename Stat=stat Walk=walk""",
    to="gfile python.platform.gfile",
    api=1,
)
export("formats.file_objects", "FastGFile GFile Open=GFile", to="gfile python.platform.gfile", api=1)
export(
    "formats.file_io",
    """copy=copy_v2 exists=file_exists_v2 glob=get_matching_files_v2 isdir=is_directory_v2
    listdir=list_directory_v2 makedirs=recursive_create_dir_v2 mkdir=create_dir_v2 remove=delete_file_v2
    rename=rename_v2 rmtree=delete_recursively_v2 stat=stat_v2 walk=walk_v2""",
    to="io.gfile",
)
export("formats.file_objects", "GFile", to="io.gfile")
export("formats.file_io", "join", to="io.gfile")
export_all("formats.file_io", to="python.lib.io.file_io")
export("formats.file_objects", "FileIO", to="python.lib.io.file_io")

_HOMES = "python_io python.lib.io.python_io python.lib.io.tf_record"
export("formats.record_io", "TFRecordOptions TFRecordWriter", to="io")
export("formats.record_io", "TFRecordOptions TFRecordWriter", to=_HOMES, api=1)
export("formats.record_io", "TFRecordCompressionType tf_record_iterator", to=f"io {_HOMES}", api=1)
