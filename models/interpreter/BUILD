load("//tools:room.bzl", "room")

room(
    name = "interpreter",
    users = ["//checker/systems/model"],
    deps = ["//models:program"],
)
