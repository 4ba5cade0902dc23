cc_library(
    name = "races",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//checker:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//checker:result",
        "//checker/replay",
    ],
)
