cc_library(
    name = "library",
    srcs = glob(["*/*.cc"]),
    hdrs = glob(["*/*.h"]),
    visibility = [
        "//checker/library:__subpackages__",
        "//checker:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//checker/predict"],
)
