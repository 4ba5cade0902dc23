# What an installation offers to other projects' builds.
filegroup(
    name = "share",
    srcs = [
        "bazel/defs.bzl",
        "cmake/rmacheckConfig.cmake",
        "compiler_wrapper",
    ],
    visibility = ["//visibility:public"],
)
