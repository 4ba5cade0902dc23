load("//tools:room.bzl", "room")

room(
    name = "syntax",
    linkopts = ["-lfmt"],
    users = ["//checker/causes", "//cli", "//models"],
    deps = ["//traces:event"],
)
