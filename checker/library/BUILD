load("//tools:room.bzl", "room")

room(
    name = "library",
    sources = ["*/*"],
    users = ["//checker"],
    deps = ["//checker/predict"],
)
