load("//tools:room.bzl", "room")

room(
    name = "predict",
    users = ["//checker/causes", "//checker/library"],
    deps = ["//checker/systems/trace"],
)
