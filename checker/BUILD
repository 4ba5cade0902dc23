cc_library(
    name = "checker",
    srcs = glob([
        "*.cc",
        "bytes/*.cc",
        "library/*.cc",
    ]),
    hdrs = glob([
        "*.h",
        "bytes/*.h",
        "library/*.h",
    ]),
    linkopts = ["-ltbb"],
    visibility = [
        "//api:__pkg__",
        "//checker:__subpackages__",
        "//cli:__subpackages__",
        "//report:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//sim",
        "//traces:conventions",
        "//traces:event",
        "//traces:views",
        "//traces/text",
    ],
)
