cc_library(
    name = "conform",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//checker/library",
        "//launch/player:script",
    ],
)
