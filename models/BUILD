load("//tools:room.bzl", "room")

room(
    name = "program",
    users = ["//checker", "//cli", "//models"],
    deps = ["//models/syntax", "//sim", "//traces:schema"],
)

filegroup(
    name = "library",
    srcs = glob(["library/*.rma"]),
    visibility = ["//tests:__subpackages__", "//tools:__pkg__"],
)
