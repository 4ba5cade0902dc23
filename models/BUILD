package(default_visibility = [
    "//checker:__subpackages__",
    "//cli:__subpackages__",
    "//models:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__pkg__",
])

cc_library(
    name = "program",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//models/syntax",
        "//sim",
        "//traces:event",
        "//traces:schema",
        "//traces/layout",
    ],
)

filegroup(
    name = "library",
    srcs = glob(["library/*.rma"]),
)
