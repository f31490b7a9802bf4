"""Version numbers."""

from tfcompat.namespaces.table import export, export_all

export_all("toolkits.platform.version", to="version python.framework.versions")
export("toolkits.platform.version", "__version__=VERSION", to="tf python.framework.versions", api=1)
export("toolkits.platform.version", "__version__=VERSION_2", to="tf", api=2)
export(
    "toolkits.platform.version",
    "__git_version__=GIT_VERSION __compiler_version__=COMPILER_VERSION",
    to="tf python.framework.versions",
)
export(
    "toolkits.platform.version",
    """VERSION GIT_VERSION COMPILER_VERSION GRAPH_DEF_VERSION GRAPH_DEF_VERSION_MIN_CONSUMER
    GRAPH_DEF_VERSION_MIN_PRODUCER""",
    to="tf",
    api=1,
)
