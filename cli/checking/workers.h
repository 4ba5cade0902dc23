// The processes in which a search on rmacheck's own MPI makes most of its runs.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "checker/deadline.h"
#include "checker/systems/simulated/protocol.h"
#include "launch/preload.h"

namespace rmacheck {

class Workers {
 public:
  // The trials that one worker was given. It has no results if the worker died over them.
  struct Batch {
    std::vector<steering::Trial> trials;
    std::vector<steering::TrialResult> results;
  };

  // `job` starts the program behind rmacheck-mpiexec.
  Workers(Job job, const std::filesystem::path& scratch, steering::Loops& loops);
  ~Workers();

  [[nodiscard]] std::size_t busy() const;
  // How many trials a worker should be given at once.
  [[nodiscard]] std::size_t appetite() const { return appetite_; }
  // Why the program cannot have workers, if one has said so.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  // Starts another worker if all are busy.
  void Give(std::vector<steering::Trial> trials);
  // The next batch to end. It gives up on one that takes long, or when `stops` says so.
  Batch Await(const std::function<bool()>& stops);

 private:
  struct Worker;

  steering::TrialResult WithoutOldNews(steering::TrialResult result);
  Batch Collect(std::size_t position, bool replies);

  Job job_;
  Preload preload_;
  steering::Loops& loops_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::size_t appetite_ = 1;
  std::string refusal_;
  std::set<std::uint64_t> told_;
};

}  // namespace rmacheck
