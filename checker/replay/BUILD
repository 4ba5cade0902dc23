load("//tools:room.bzl", "room")

room(
    name = "replay",
    users = ["//checker"],
    deps = ["//sim"],
)
