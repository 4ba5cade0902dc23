cc_library(
    name = "interpreter",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//checker/systems/model:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//models:program",
        "//models/syntax",
        "//sim",
    ],
)
