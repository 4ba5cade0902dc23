cc_library(
    name = "replay",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//checker:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//sim"],
)
