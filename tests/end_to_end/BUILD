filegroup(
    name = "case_files",
    srcs = glob(["cases/*.c"]),
)

filegroup(
    name = "library_programs",
    srcs = glob(["programs/libraries/*"]),
)

filegroup(
    name = "outside_project_files",
    srcs = glob(["outside_project/*"]),
)

filegroup(
    name = "search_cases",
    srcs = glob(["cases/search/*"]),
)

filegroup(
    name = "site_programs",
    srcs = glob(["programs/sites/*"]),
)

filegroup(
    name = "striped_library",
    srcs = glob(["striped/*"]),
)

filegroup(
    name = "three_ways_cases",
    srcs = glob(["cases/three_ways/*"]),
)

filegroup(
    name = "verdict_cases",
    srcs = glob([
        "cases/unseen/*",
        "cases/verdicts/*",
    ]),
)

filegroup(
    name = "scenarios",
    srcs = [
        "scenarios.py",
        "//recorder/instrument:sources",
    ] + glob(["programs/instrumented/*"]),
)

# What each module reads, beside itself, the harness and the product.
DATA = {
    "accesses_test": [
        ":scenarios",
        "//bench:workloads",
    ],
    "call_paths_test": ["programs/two_races_one_helper.c"],
    "calls_test": [
        "programs/illegal_calls.c",
        "//recorder/instrument:sources",
    ],
    "cases_test": [":case_files"],
    "causes_test": [
        "programs/lost_wakeup.c",
        ":case_files",
        "//examples",
    ] + glob(["cases/repairs/*"]),
    "conform_test": [
        "programs/unaligned_window.c",
        "programs/write_with_holes.c",
        ":case_files",
    ],
    "damage_test": [":case_files"],
    "data_test": [
        "programs/dies_inside.c",
        "programs/hdf5_columns.c",
        "programs/intercomm_loop.c",
        "programs/unaligned_window.c",
        "programs/unseen_stores.c",
        "programs/write_with_holes.c",
        "//bench:workloads",
    ],
    "device_test": [
        ":case_files",
        ":site_programs",
    ],
    "distributed_test": [
        ":case_files",
        "//bench:generate",
        "//bench:workloads",
    ],
    "docs_test": [
        "programs/documented.c",
        "//examples",
        "//models:library",
        "//tools:installation",
        "//tools:manual",
    ],
    "doctor_test": [":site_programs"],
    "explore_test": [
        "programs/progress.c",
        "programs/schedules.c",
        "//examples",
    ],
    "faults_of_libraries_test": [
        "programs/armci_strided.c",
        ":case_files",
    ] + glob(["programs/faults_of_libraries/*"]),
    "file_systems_test": [
        ":case_files",
        ":site_programs",
        "//bench:workloads",
    ],
    "footprint_test": ["programs/footprint.c"],
    "forcing_test": [
        "programs/schedules.c",
        ":case_files",
        "//tests/traces:fixtures/version1-steered.rmt",
    ],
    "full_disk_test": [
        ":case_files",
        "//bench:workloads",
    ],
    "idle_flushes_test": ["programs/idle_flushes.c"],
    "installation_test": [
        ":case_files",
        ":outside_project_files",
        "//tools:installation",
    ],
    "large_jobs_test": ["//bench:generate"],
    "launch_test": [":case_files"],
    "libraries_test": [":library_programs"],
    "loop_ranges_test": [
        ":scenarios",
        "//bench:workloads",
    ],
    "model_input_test": [
        "programs/write_with_holes.c",
        "//models:library",
    ],
    "neighbours_test": [
        "renamed_mpich.py",
        ":case_files",
        ":site_programs",
    ],
    "own_mpi_test": [
        "programs/own_mpi.cc",
        ":case_files",
        "//bench:workloads",
    ],
    "own_search_test": [
        "programs/own_mpi.cc",
        ":search_cases",
        "//bench:workloads",
    ],
    "partitions_test": [":scenarios"],
    "per_rank_test": [
        ":case_files",
        ":site_programs",
    ],
    "plain_files_test": [":scenarios"],
    "random_schedules_test": ["programs/scripted.c"],
    "remote_test": [":case_files"],
    "search_test": [
        "programs/oracles.c",
        "programs/schedules.c",
    ],
    "shmem_calls_test": ["//recorder:shmem_calls.def"],
    "shmem_test": [
        "shmem_scenarios.py",
    ] + glob([
        "cases/shmem/*",
        "programs/shmem/*",
    ]),
    "striped_test": [
        "programs/write_strided_buffer.c",
        "programs/write_with_holes.c",
        ":striped_library",
    ],
    "suite_test": [
        ":case_files",
        ":site_programs",
    ],
    "threads_test": [":scenarios"],
    "three_ways_test": [":three_ways_cases"],
    "two_hosts_test": [
        "hosts.py",
        "programs/skewed_host.c",
        "//bench:workloads",
    ],
    "variables_test": [":scenarios"],
    "verdicts_test": [":verdict_cases"],
    "window_model_test": [":site_programs"],
    "wording_test": [
        "programs/faults_of_libraries/abort_between_calls.c",
        ":case_files",
    ] + glob(["programs/wording/**"]),
    "workloads_test": [
        "programs/armci_strided.c",
        "//bench:workloads",
        "//examples",
    ],
}

# A busy machine only makes these slower: their jobs are short, and no verdict of theirs rests on a
# timer or on which rank comes first. Each of the others has the machine to itself.
SIDE_BY_SIDE = [
    "call_paths_test",
    "damage_test",
    "doctor_test",
    "footprint_test",
    "idle_flushes_test",
    "installation_test",
    "large_jobs_test",
    "loop_ranges_test",
    "model_input_test",
    "own_mpi_test",
    "own_search_test",
    "partitions_test",
    "plain_files_test",
    "remote_test",
    "shmem_calls_test",
    "three_ways_test",
    "variables_test",
    "window_model_test",
    "wording_test",
]

# Their cases on rmacheck's own MPI are a target of their own, which can share the machine.
ALSO_ON_OWN_MPI = [
    "calls_test",
    "cases_test",
    "explore_test",
    "forcing_test",
    "libraries_test",
    "shmem_test",
    "striped_test",
    "verdicts_test",
]

TARGETS = [(name, name, "no" if name in ALSO_ON_OWN_MPI else None) for name in DATA] + [
    (name + "_on_own_mpi", name, "yes")
    for name in ALSO_ON_OWN_MPI
]

[sh_test(
    name = target,
    size = "large",
    srcs = ["//tests:run_module.py"],
    args = ["tests.end_to_end." + name],
    data = [
        name + ".py",
        "harness.py",
        "//cli:rmacheck",
        "//launch/player",
        "//mpilib:libraries",
        "//recorder:libraries",
        "//recorder/instrument",
        "//tools:test_support",
    ] + DATA[name],
    env = {"OWN_MPI": own} if own else {},
    tags = [] if name in SIDE_BY_SIDE or own == "yes" else ["exclusive"],
) for target, name, own in TARGETS]

exports_files(
    ["harness.py"],
    visibility = ["//tests:__subpackages__"],
)
