load("//tools:room.bzl", "room")

# It runs where the recorder does, so it may need nothing but libc and libstdc++.
room(
    name = "launch",
    exclude = ["undo.*"],
    users = ["//checker/systems/program", "//cli", "//mpilib"],
    deps = ["//recorder:interface", "//traces/binary:folder"],
)

room(name = "undo", sources = ["undo"], users = ["//checker/systems", "//cli", "//mpilib"], deps = ["//traces:event"])
