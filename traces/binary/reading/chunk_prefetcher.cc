#include "traces/binary/reading/chunk_prefetcher.h"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <future>
#include <utility>

namespace rmacheck::binary {

// Whichever thread comes first does the work, so the reader never waits for a busy pool. A job
// refers to nothing else, and may outlive its trace.
class ChunkPrefetcher::Job {
 public:
  Job(const std::string& path, const Chunk& chunk)
      : read_([path, chunk] { return InputFile(path).Payload(chunk); }) {}

  void Run() {
    if (!started_.exchange(true)) read_();
  }
  std::string Take() {
    Run();
    return payload_.get();
  }

 private:
  std::packaged_task<std::string()> read_;
  std::future<std::string> payload_ = read_.get_future();
  std::atomic<bool> started_ = false;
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
