filegroup(
    name = "workloads",
    srcs = glob(["workloads/**"]),
    visibility = ["//tests:__subpackages__"],
)

filegroup(
    name = "models",
    srcs = glob(["models/*.rma"]),
    visibility = ["//tests:__subpackages__"],
)

cc_binary(
    name = "generate",
    srcs = ["generate.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//traces:event",
        "//traces/binary:folder",
        "//traces/binary:rank_writer",
    ],
)
