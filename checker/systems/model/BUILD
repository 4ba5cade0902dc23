load("//tools:room.bzl", "room")

room(
    name = "model",
    users = ["//checker/causes", "//cli"],
    deps = ["//checker/races", "//checker/search", "//models/interpreter"],
)
