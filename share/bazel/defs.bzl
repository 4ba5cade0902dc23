"""A test that runs an MPI program under rmacheck."""

# Bazel takes the JUnit report as the test's own, and keeps the page among its outputs.
_SCRIPT = """#!/bin/sh
exec {rmacheck} {verb} -o "$TEST_TMPDIR/rmacheck" --junit "$XML_OUTPUT_FILE" \\
  --html "$TEST_UNDECLARED_OUTPUTS_DIR/report.html" {options} {job} "$@"
"""

def _for_shell(words):
    return " ".join(["'" + word.replace("'", "'\\''") + "'" for word in words])

def _rmacheck_test(ctx):
    options = list(ctx.attr.options)
    for file in ctx.files.suppressions:
        options += ["--suppressions", file.short_path]
    program = "./" + ctx.executable.program.short_path
    if ctx.attr.own_mpi:
        start = ["-n", ctx.attr.own_mpi, "--"]
    else:
        start = ["--"] + ctx.attr.launcher + [str(ctx.attr.ranks)]
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, is_executable = True, content = _SCRIPT.format(
        rmacheck = _for_shell([ctx.file._rmacheck.short_path]),
        verb = "explore" if ctx.attr.explore else "run",
        options = _for_shell(options),
        job = _for_shell(start + [program]),
    ))
    files = [ctx.file._rmacheck, ctx.executable.program] + ctx.files.data + ctx.files.suppressions
    runfiles = ctx.runfiles(files).merge(ctx.attr.program[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

rmacheck_test = rule(
    implementation = _rmacheck_test,
    test = True,
    attrs = {
        "program": attr.label(mandatory = True, executable = True, allow_files = True, cfg = "target"),
        "ranks": attr.int(default = 2),
        "launcher": attr.string_list(default = ["mpiexec", "-n"], doc = "The ranks follow it."),
        "own_mpi": attr.string(doc = "The ranks for rmacheck's own MPI, such as 4 or 2..8. It needs no launcher."),
        "explore": attr.bool(doc = "Rerun the program under its other schedules."),
        "options": attr.string_list(doc = "For rmacheck; `args` go to the program."),
        "suppressions": attr.label_list(allow_files = True),
        "data": attr.label_list(allow_files = True),
        "_rmacheck": attr.label(default = Label("//:rmacheck"), allow_single_file = True),
    },
)
