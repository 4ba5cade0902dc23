cc_library(
    name = "search",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-ltbb"],
    visibility = [
        "//checker/predict:__subpackages__",
        "//checker/systems:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//sim"],
)
