"""One folder of the layout in docs/development.md, or a part of one, as a library."""

def room(name, deps = [], users = ["//"], sources = ["*"], exclude = [], **others):
    """Only the packages in `users`, those below them, and the tests may depend on it."""
    native.cc_library(
        name = name,
        srcs = native.glob([each + ".cc" for each in sources], exclude = exclude),
        hdrs = native.glob([each + ".h" for each in sources], exclude = exclude),
        visibility = [each + ":__subpackages__" for each in users + ["//tests"]],
        deps = deps,
        **others
    )
