load("//tools:room.bzl", "room")

room(
    name = "compiler",
    users = ["//cli"],
    deps = ["//models:program"],
)
