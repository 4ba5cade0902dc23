load("//tools:room.bzl", "room")

RESULT = ["deadline", "folding", "merge", "result"]

room(
    name = "result",
    linkopts = ["-ltbb"],
    sources = RESULT,
    users = ["//checker"],
    deps = ["//sim", "//traces:conventions", "//traces:views", "//traces/text"],
)

room(
    name = "checker",
    exclude = [each + ".*" for each in RESULT],
    users = ["//api", "//checker/systems/program", "//cli", "//report"],
    deps = ["//checker/causes", "//checker/library"],
)
