// Gets the recorder into every rank of a job, on this node and on others.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "launch/job.h"

namespace rmacheck {

// The librmacheck.so that belongs to an executable, installed or in Bazel's output. Throws
// InputError.
std::filesystem::path FindRecorder(const std::filesystem::path& executable);

// Likewise for another file of the installation, which Bazel builds in `package`.
std::filesystem::path FindCompanion(const std::filesystem::path& executable,
                                    const std::filesystem::path& package, const std::string& name);

// rmacheck's own MPI library, as LD_PRELOAD can name it.
std::string FindOwnMpi(const std::filesystem::path& executable);

// What is recorded besides the program's calls.
struct Depth {
  std::int64_t data_megabytes = 0;  // the limit for each rank; zero keeps no data
  bool deep = false;
};

// It must outlive the job.
class Preload {
 public:
  // Both paths are absolute. Throws InputError.
  Preload(const std::filesystem::path& recorder, const std::filesystem::path& trace_folder);
  Preload(const Preload&) = delete;
  ~Preload();

  // Without a `stamp`, the folder takes one MPI job.
  void ApplyTo(Job& job, Depth depth = {}, const std::string& stamp = "") const;

 private:
  // LD_PRELOAD splits at spaces and colons, and remote shells at more. So a folder with such a name
  // is given a plain one, as a symbolic link.
  std::filesystem::path PlainName(const std::filesystem::path& folder, const std::string& link);

  std::filesystem::path trace_folder_;
  std::filesystem::path links_;  // a temporary folder; empty if none was needed
  std::string plain_recorder_;
  std::string plain_trace_folder_;
};

}  // namespace rmacheck
