load("//tools:room.bzl", "room")

room(
    name = "races",
    users = ["//checker/systems/model", "//checker/witness"],
    deps = ["//checker:result", "//checker/replay"],
)
