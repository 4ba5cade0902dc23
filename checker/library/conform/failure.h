// How a library has failed a program.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/library/conform/lowering.h"
#include "checker/library/data/corruption.h"
#include "checker/result.h"
#include "launch/player/journal.h"

namespace rmacheck::conform {

// A symptom that can show in any call, long after its cause.
inline constexpr const char* kDamagedHeap = "the heap is damaged";

struct Failure {
  Program program;
  // Its sites are those of ToTrace(program), and then `library_sites`.
  sim::Finding finding;
  std::vector<Site> library_sites;
  std::optional<bytes::Corruption> corruption;
  std::string symptom;  // equal for failures that may be one
  bool ends_launch = false;
  std::vector<Event> played;  // for a corruption: the events, with the bytes that the library gave
};

// What became of the programs of one launch.
struct Performance {
  std::size_t played = 0;                      // the first so many
  std::vector<std::vector<Failure>> failures;  // by program
  std::int64_t calls = 0;
  std::int64_t compared = 0;  // operations
};

struct Launch {
  std::span<const Program> programs;
  std::span<const Lowered> lowered;
  std::string library;
  bool big_endian = false;
};

// `journals` are by rank, and `output` is what the job printed.
Performance Assess(const Launch& launch, const std::vector<std::vector<player::Entry>>& journals,
                   const std::string& output);

// Adds what a deep recording of the launch shows.
void AssessInside(const Launch& launch, const Trace& recording, Performance& performance);

}  // namespace rmacheck::conform
