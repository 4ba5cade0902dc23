load("//tools:room.bzl", "room")

room(
    name = "predict",
    users = ["//checker/library"],
    deps = ["//checker/systems/trace"],
)
