"""Gives the headers for plugins of the installed GCC as `@gcc_plugin//:headers`, if it has them."""

_BUILD = """
cc_library(
    name = "headers",
    hdrs = glob(["include/**"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
"""

def _gcc_plugin_repository(ctx):
    gcc = ctx.which("gcc")
    folder = ctx.execute([gcc, "-print-file-name=plugin"]).stdout.strip() if gcc else ""
    if folder.startswith("/") and ctx.path(folder + "/include/gcc-plugin.h").exists:
        ctx.symlink(folder + "/include", "include")
    ctx.file("BUILD", _BUILD)

gcc_plugin_repository = repository_rule(
    implementation = _gcc_plugin_repository,
    configure = True,
    local = True,
)
