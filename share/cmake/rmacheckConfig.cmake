# find_package(rmacheck) gives the targets rmacheck::rmacheck and rmacheck::check, and:
#
#   rmacheck_add_test(NAME name COMMAND target-or-program [argument...]
#                     [RANKS n | OWN_MPI ranks] [EXPLORE] [OPTIONS option...] [WORKING_DIRECTORY dir])
#
# The test runs the command on RANKS ranks, or 2, with the launcher of find_package(MPI). With OWN_MPI
# it runs on rmacheck's own library instead, for a number of ranks, a range such as 2..8, or a list.
# Its trace, witnesses and reports go to rmacheck/NAME in the current binary folder.

get_filename_component(_rmacheck_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET rmacheck::rmacheck)
  add_executable(rmacheck::rmacheck IMPORTED)
  set_target_properties(rmacheck::rmacheck PROPERTIES
    IMPORTED_LOCATION "${_rmacheck_prefix}/bin/rmacheck")
  add_library(rmacheck::check SHARED IMPORTED)
  set_target_properties(rmacheck::check PROPERTIES
    IMPORTED_LOCATION "${_rmacheck_prefix}/lib/librmacheck_check.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_rmacheck_prefix}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_17)
endif()
unset(_rmacheck_prefix)

function(rmacheck_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "EXPLORE" "NAME;RANKS;OWN_MPI;WORKING_DIRECTORY"
    "COMMAND;OPTIONS")
  if(NOT test_NAME OR NOT test_COMMAND OR test_UNPARSED_ARGUMENTS OR (test_RANKS AND test_OWN_MPI))
    message(FATAL_ERROR "usage: rmacheck_add_test(NAME name COMMAND program [argument...] "
      "[RANKS n | OWN_MPI ranks] [EXPLORE] [OPTIONS option...] [WORKING_DIRECTORY dir])")
  endif()
  if(NOT test_OWN_MPI AND NOT MPIEXEC_EXECUTABLE)
    message(FATAL_ERROR "rmacheck_add_test needs OWN_MPI, or a launcher: call find_package(MPI) first")
  endif()
  if(NOT test_WORKING_DIRECTORY)
    set(test_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  set(verb run)
  if(test_EXPLORE)
    set(verb explore)
  endif()
  list(POP_FRONT test_COMMAND program)
  if(TARGET "${program}")
    set(program "$<TARGET_FILE:${program}>")
  endif()
  if(test_OWN_MPI)
    set(test_RANKS 1)
    set(job -n ${test_OWN_MPI} -- "${program}")
  else()
    if(NOT test_RANKS)
      set(test_RANKS 2)
    endif()
    set(job -- "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${test_RANKS} ${MPIEXEC_PREFLAGS}
      "${program}" ${MPIEXEC_POSTFLAGS})
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/rmacheck/${test_NAME}")
  file(MAKE_DIRECTORY "${folder}")
  add_test(NAME "${test_NAME}"
    COMMAND rmacheck::rmacheck ${verb} -o "${folder}" --source-root "${CMAKE_SOURCE_DIR}"
      --html "${folder}/report.html" --sarif "${folder}/report.sarif" ${test_OPTIONS}
      ${job} ${test_COMMAND}
    WORKING_DIRECTORY "${test_WORKING_DIRECTORY}")
  set_tests_properties("${test_NAME}" PROPERTIES PROCESSORS ${test_RANKS})
endfunction()
