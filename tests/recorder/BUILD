load("@mpi//:installed.bzl", "INSTALLED_MPIS", "MPI_TOOLS")

# One initialiser for each installed library.
genrule(
    name = "installed_mpis",
    outs = ["installed_mpis.inc"],
    cmd = "echo '%s' > $@" % "".join([
        '{"%s", %d, "%s", "%s", "%s", "%s"},' % tuple([mpi] + [MPI_TOOLS[mpi][key] for key in [
            "version",
            "cc",
            "cxx",
            "fortran",
            "exec",
        ]])
        for mpi in INSTALLED_MPIS
    ]),
)

cc_test(
    name = "recorder_test",
    size = "large",
    srcs = glob([
        "*.cc",
        "*.h",
    ], exclude = ["biased_lock_test.cc", "spans_test.cc"]) + ["installed_mpis.inc"],
    data = glob(["programs/*"]) + [
        "//tools:test_support",
        "//recorder:libraries",
    ],
    linkopts = [
        "-lgtest_main",
        "-lgmock",
        "-lgtest",
    ],
    # Ranks spin while they wait.
    tags = ["exclusive"],
    deps = [
        "//traces:event",
        "//traces:open_trace",
        "//traces/binary:folder",
        "//launch",
        "//recorder:interface",
        "//recorder:tuning_variables",
        "//traces/symbols",
        "//traces/text",
    ],
)

# The test builds the programs with MPI's own compilers. This tells clang-tidy where mpi.h is.
[cc_library(
    name = "cxx_programs",
    testonly = True,
    srcs = glob([
        "programs/*.cc",
        "programs/*.h",
    ]),
    linkstatic = True,
    deps = ["@mpi//:%s_headers" % mpi],
) for mpi in INSTALLED_MPIS[:1]]

cc_test(
    name = "biased_lock_test",
    srcs = ["biased_lock_test.cc"],
    linkopts = [
        "-lgtest_main",
        "-lgtest",
    ],
    deps = ["//recorder:locks"],
)

cc_test(
    name = "spans_test",
    srcs = ["spans_test.cc"],
    linkopts = [
        "-lgtest_main",
        "-lgtest",
    ],
    deps = ["//recorder:spans", "//tests/checker:dice"],
)
