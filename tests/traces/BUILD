filegroup(
    name = "fixture_files",
    srcs = glob(["fixtures/**"]),
    visibility = ["//tests:__subpackages__"],
)

cc_library(
    name = "support",
    testonly = True,
    srcs = [
        "random_events.cc",
        "support.cc",
    ],
    hdrs = [
        "random_events.h",
        "support.h",
    ],
    linkopts = [
        "-lgtest_main",
        "-lgmock",
        "-lgtest",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//traces:event",
        "//traces:open_trace",
        "//traces:schema",
        "//traces/binary:folder",
        "//traces/binary:format",
        "//traces/binary:rank_writer",
        "//traces/text",
    ],
)

cc_test(
    name = "formats_test",
    srcs = [
        "binary_test.cc",
        "compatibility_test.cc",
        "damage_test.cc",
        "survival_test.cc",
        "text_error_test.cc",
        "text_test.cc",
        "vocabulary_test.cc",
    ],
    data = [":fixture_files"],
    deps = [":support"],
)

cc_test(
    name = "manual_test",
    srcs = ["manual_test.cc"],
    data = ["//docs:trace-format.md"],
    deps = [":support"],
)

cc_test(
    name = "steering_test",
    srcs = ["steering_test.cc"],
    deps = [
        ":support",
        "//recorder/protocol",
    ],
)

exports_files(
    ["fixtures/version1-steered.rmt"],
    visibility = ["//tests:__subpackages__"],
)

filegroup(
    name = "s390x_fixture",
    srcs = glob(["fixtures/version1-s390x/*"]),
    visibility = ["//tests:__subpackages__"],
)
