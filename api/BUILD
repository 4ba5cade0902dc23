package(default_visibility = ["//visibility:public"])

exports_files(["check.h"])

cc_binary(
    name = "librmacheck_check.so",
    srcs = [
        "check.cc",
        "check.h",
    ],
    linkopts = [
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,-soname,librmacheck_check.so",
        "-Wl,-z,defs",
    ],
    linkshared = True,
    deps = [
        "exports.lds",
        "//checker",
        "//report",
        "//traces:open_trace",
        "//traces:views",
        "//traces/text",
    ],
)

# The header as it is installed.
cc_library(
    name = "installed",
    srcs = [":librmacheck_check.so"],
    hdrs = ["check.h"],
    include_prefix = "rmacheck",
    strip_include_prefix = "/api",
)
