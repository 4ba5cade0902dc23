RESULT = glob(["deadline.h", "folding.*", "merge.*", "result.*"])

cc_library(
    name = "result",
    srcs = [name for name in RESULT if name.endswith(".cc")],
    hdrs = [name for name in RESULT if name.endswith(".h")],
    linkopts = ["-ltbb"],
    visibility = [
        "//checker:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//sim",
        "//traces:conventions",
        "//traces:views",
        "//traces/text",
    ],
)

cc_library(
    name = "checker",
    srcs = glob(["*.cc"], exclude = RESULT),
    hdrs = glob(["*.h"], exclude = RESULT),
    visibility = [
        "//api:__subpackages__",
        "//checker/systems/program:__subpackages__",
        "//cli:__subpackages__",
        "//report:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//checker/library"],
)
