cc_library(
    name = "trace",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//checker/predict:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//checker/search",
        "//checker/witness",
    ],
)
