load("//tools:room.bzl", "room")

# It runs where the recorder does, so it may need nothing but libc and libstdc++.
room(
    name = "launch",
    users = ["//checker/systems/program", "//cli"],
    deps = ["//recorder:interface", "//traces/binary:folder"],
)
