cc_test(
    name = "launcher_test",
    srcs = [
        "job_test.cc",
        "output_folder_test.cc",
        "preload_test.cc",
        "scratch.h",
    ],
    linkopts = [
        "-lgtest_main",
        "-lgtest",
    ],
    deps = [
        "//traces:event",
        "//traces/binary:folder",
        "//traces/binary:rank_writer",
        "//launch",
    ],
)
