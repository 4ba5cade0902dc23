// What the loaded modules need of a rank: which memory is its own, and whether it can share a
// process.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace rmacheck::mpilib {

struct Segment {
  std::span<char> bytes;
  bool of_program = false;  // and not of libc, a language's runtime or the recorder
};

struct Modules {
  std::vector<Segment> variables;       // each rank has its own
  std::vector<void (*)()> destructors;  // in the order to run them
  std::span<char> of_library;           // the variables of this library
  std::string why_processes;            // empty if the ranks can share one
};

Modules SurveyModules();

}  // namespace rmacheck::mpilib
