load("//tools:room.bzl", "room")

room(name = "protocol", sources = ["protocol"], users = ["//cli"], deps = ["//checker/systems/program"])

room(
    name = "simulated",
    exclude = ["protocol.*"],
    users = ["//mpilib"],
    deps = [":protocol", "//launch:undo", "//mpilib:stage", "//traces/symbols"],
    alwayslink = True,
)
