filegroup(
    name = "rule_files",
    srcs = glob(["rules/*.rmt"]),
    visibility = ["//tests:__subpackages__"],
)

cc_test(
    name = "rules_test",
    srcs = [
        "clock_test.cc",
        "rules_test.cc",
        "soup_test.cc",
    ],
    data = [":rule_files"],
    linkopts = [
        "-lgtest_main",
        "-lgtest",
    ],
    deps = [
        "//checker",
        "//sim",
        "//traces:event",
        "//traces/text",
    ],
)
