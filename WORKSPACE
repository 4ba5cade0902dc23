workspace(name = "rmacheck")

# Bazel would download these three. Local stand-ins keep the build offline.
[local_repository(
    name = name,
    path = "tools/offline",
) for name in [
    "remote_coverage_tools",
    "rules_cc",
    "rules_java",
]]

load("//tools:gcc_plugin.bzl", "gcc_plugin_repository")
load("//tools:mpi.bzl", "mpi_repository")

mpi_repository(name = "mpi")

gcc_plugin_repository(name = "gcc_plugin")
