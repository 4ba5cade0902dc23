#include "traces/binary/reading/chunk_prefetcher.h"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <exception>
#include <mutex>
#include <utility>

namespace rmacheck::binary {

// Whichever thread comes first does the work, so the reader never waits for a busy pool. A job
// refers to nothing else, and may outlive its trace.
class ChunkPrefetcher::Job {
 public:
  Job(std::string path, const Chunk& chunk) : path_(std::move(path)), chunk_(chunk) {}

  void Run() {
    const std::lock_guard lock(mutex_);
    if (std::exchange(started_, true)) return;
    try {
      payload_ = InputFile(path_).Payload(chunk_);
    } catch (...) {
      error_ = std::current_exception();
    }
  }

  std::string Take() {
    Run();
    if (error_) std::rethrow_exception(error_);
    return std::move(payload_);
  }

 private:
  std::string path_;
  Chunk chunk_;
  std::mutex mutex_;
  bool started_ = false;
  std::string payload_;
  std::exception_ptr error_;
};

std::string ChunkPrefetcher::Load(std::size_t chunk) {
  const std::shared_ptr<Job> job = std::exchange(next_, nullptr);
  const std::size_t following = chunk + 1;
  if (ahead_ && following < events_.chunks.size() && events_.chunks[following].header.size > 0 &&
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism) > 1) {
    next_ = std::make_shared<Job>(events_.PathOf(following), events_.chunks[following]);
    tbb::this_task_arena::enqueue([job = next_] { job->Run(); });
  }
  return job ? job->Take() : events_.Load(chunk);
}

}  // namespace rmacheck::binary
