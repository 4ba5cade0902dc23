# It shares no code with the product, so that the two cannot share a mistake.
cc_library(
    name = "samples",
    testonly = True,
    srcs = [
        "brute_force.cc",
        "fairness.cc",
        "fairness.h",
        "generator.cc",
        "printer.cc",
        "semantics.cc",
        "semantics.h",
    ],
    hdrs = [
        "brute_force.h",
        "generator.h",
        "printer.h",
        "sample.h",
    ],
    linkopts = ["-lfmt"],
    deps = ["//tests/checker:dice"],
)

cc_library(
    name = "checking",
    testonly = True,
    srcs = ["checking.cc"],
    hdrs = ["checking.h"],
    linkopts = [
        "-lgtest_main",
        "-lgmock",
        "-lgtest",
    ],
    deps = [
        "//checker",
        "//checker/systems/model",
        "//models/compiler",
        "//traces/text",
    ],
)

cc_test(
    name = "soundness_test",
    srcs = ["soundness_test.cc"],
    deps = [
        ":checking",
        ":samples",
    ],
)

cc_test(
    name = "explore_test",
    srcs = [
        "regression_test.cc",
        "search_test.cc",
        "symmetric_hash_test.cc",
        "symmetry_test.cc",
        "trace_count_test.cc",
    ],
    data = glob(["oracles/*.rma"]) + ["//bench:models"],
    deps = [
        ":checking",
        "//report",
        "//sim",
        "//tests/checker:dice",
    ],
)
