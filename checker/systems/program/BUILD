cc_library(
    name = "program",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//checker",
        "//checker/search",
        "//launch",
        "//recorder:interface",
        "//recorder/protocol",
    ],
)
