cc_library(
    name = "explore",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//checker:__subpackages__",
        "//cli:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//checker",
        "//models:program",
        "//models/runtime",
        "//sim",
        "//traces/text",
    ],
)
