// A failure as a C program that needs only MPI, and as a trace.
#pragma once

#include <string>
#include <vector>

#include "checker/library/conform/failure.h"

namespace rmacheck::conform {

struct Reproducer {
  std::string c_source;  // it exits with a status other than 0 where the library fails
  std::string trace;
  std::vector<Site> sites;  // of the finding: lines of the C program, and then the library's
};

// `c_path` is where the C program will be kept. `remarks` are lines for its opening comment.
Reproducer WriteReproducer(const Failure& failure, const std::string& library,
                           const std::string& c_path, const std::vector<std::string>& remarks);

}  // namespace rmacheck::conform
