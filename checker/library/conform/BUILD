load("//tools:room.bzl", "room")

room(
    name = "conform",
    users = ["//cli"],
    deps = ["//checker/library", "//launch/player:script"],
)
