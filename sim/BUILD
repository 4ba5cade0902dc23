load("//tools:room.bzl", "room")

room(
    name = "sim",
    linkopts = ["-lfmt"],
    sources = ["*/*"],
    users = ["//checker", "//models", "//mpilib"],
    deps = ["//traces:event", "//traces/layout"],
)
