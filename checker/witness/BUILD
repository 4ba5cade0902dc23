load("//tools:room.bzl", "room")

room(
    name = "witness",
    users = ["//checker/systems/trace"],
    deps = ["//checker/races"],
)
