# Tests check the examples in these pages.
exports_files(glob(["*.md"]))

filegroup(
    name = "docs",
    srcs = glob([
        "*.md",
        "*.png",
    ]),
    visibility = ["//visibility:public"],
)
