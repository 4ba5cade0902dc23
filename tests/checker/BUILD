cc_library(
    name = "dice",
    testonly = True,
    hdrs = ["dice.h"],
    visibility = ["//tests:__subpackages__"],
)

# It shares no code with the product, so that the two cannot share a mistake.
cc_library(
    name = "oracle",
    testonly = True,
    srcs = [
        "enumerator.cc",
        "generator.cc",
        "outline.cc",
        "recording.cc",
        "world.cc",
    ],
    hdrs = [
        "enumerator.h",
        "generator.h",
        "outline.h",
        "program.h",
        "recording.h",
        "world.h",
    ],
    linkopts = ["-lfmt"],
    deps = [":dice"],
)

cc_library(
    name = "findings",
    testonly = True,
    srcs = ["findings.cc"],
    hdrs = ["findings.h"],
    linkopts = [
        "-lgtest_main",
        "-lgmock",
        "-lgtest",
    ],
    deps = [
        "//checker",
        "//traces/text",
    ],
)

cc_test(
    name = "oracle_test",
    srcs = [
        "comparison.cc",
        "comparison.h",
        "oracle_test.cc",
    ],
    deps = [
        ":findings",
        ":oracle",
    ],
)

cc_test(
    name = "checker_test",
    srcs = [
        "determinism_test.cc",
        "access_index_test.cc",
        "limits_of_order_test.cc",
        "long_run_test.cc",
        "order_test.cc",
        "protection_test.cc",
        "series_test.cc",
        "thinning_test.cc",
    ],
    deps = [
        ":findings",
        ":oracle",
    ],
)

cc_test(
    name = "conform_test",
    srcs = ["conform_test.cc"],
    deps = [
        ":findings",
        "//checker/library/conform",
    ],
)
