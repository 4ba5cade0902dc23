package(default_visibility = ["//visibility:public"])

# A program links one of the two that follow as well.
cc_library(
    name = "symbolizer",
    hdrs = ["symbolizer.h"],
    deps = ["//traces:event"],
)

cc_library(
    name = "symbols",
    srcs = [
        "debug_file.cc",
        "debug_file.h",
        "demangle.h",
        "source_map.cc",
        "source_map.h",
        "symbolizer.cc",
    ],
    linkopts = ["-ldw"],
    deps = [":symbolizer"],
    alwayslink = True,
)

cc_library(
    name = "addr2line",
    srcs = ["addr2line.cc"],
    deps = [":symbolizer"],
    alwayslink = True,
)
