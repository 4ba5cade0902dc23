load("//tools:room.bzl", "room")

room(name = "protocol", sources = ["protocol"], users = ["//cli"], deps = ["//checker/systems/program", "//mpilib:stage"])

room(
    name = "simulated",
    exclude = ["protocol.*"],
    users = ["//mpilib"],
    deps = [":protocol", "//launch:undo", "//traces/symbols"],
    alwayslink = True,
)
