load("//tools:room.bzl", "room")

room(
    name = "model",
    users = ["//cli"],
    deps = ["//checker/races", "//checker/search", "//models/interpreter"],
)
