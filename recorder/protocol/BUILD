load("//tools:room.bzl", "room")

# Both ends use it, so it may need nothing but libc and libstdc++.
room(name = "protocol", deps = ["//traces/symbols:variable", "//recorder:interface", "//traces/binary:format"])
