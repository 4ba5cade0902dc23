cc_library(
    name = "sim",
    srcs = glob(["*/*.cc"]),
    hdrs = glob(["*/*.h"]),
    linkopts = ["-lfmt"],
    visibility = [
        "//checker:__subpackages__",
        "//cli:__subpackages__",
        "//models:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//traces:event",
        "//traces/layout",
    ],
)
