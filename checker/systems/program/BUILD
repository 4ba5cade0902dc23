load("//tools:room.bzl", "room")

room(
    name = "program",
    sources = ["*", "drivers/*"],
    users = ["//checker/systems/simulated", "//cli"],
    deps = ["//checker", "//checker/search", "//launch", "//recorder:interface", "//recorder/protocol"],
)
