load("//tools:room.bzl", "room")

# Both ends use it, so it may need nothing but libc and libstdc++.
room(name = "protocol", deps = ["//recorder:interface", "//traces/binary:format"])
