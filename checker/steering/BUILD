cc_library(
    name = "steering",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//checker",
        "//checker/explore",
        "//sim",
        "//traces:views",
        "//traces/launcher",
        "//traces/recorder:interface",
        "//traces/steering",
        "//traces/text",
    ],
)
