cc_test(
    name = "rules_test",
    srcs = [
        "clock_test.cc",
        "rules_test.cc",
        "soup_test.cc",
    ],
    data = glob(["rules/*.rmt"]),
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
