load("//tools:room.bzl", "room")

room(
    name = "search",
    linkopts = ["-ltbb"],
    users = ["//checker/systems"],
    deps = ["//sim"],
)
