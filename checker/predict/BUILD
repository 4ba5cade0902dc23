cc_library(
    name = "predict",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//checker/library:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//checker/systems/trace"],
)
