load("//tools:room.bzl", "room")

room(
    name = "trace",
    users = ["//checker/predict"],
    deps = ["//checker/search", "//checker/witness"],
)
