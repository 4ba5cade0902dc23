cc_library(
    name = "witness",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//checker:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//checker/races"],
)
