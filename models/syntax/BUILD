load("//tools:room.bzl", "room")

room(
    name = "syntax",
    linkopts = ["-lfmt"],
    users = ["//cli", "//models"],
    deps = ["//traces:event"],
)
