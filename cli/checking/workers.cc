#include "cli/checking/workers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <algorithm>
#include <array>
#include <cstring>

#include "cli/recording/recording.h"

namespace rmacheck {

namespace {

constexpr std::size_t kLargestBatch = 32;
// A batch that takes longer keeps the other workers from the runs that it leads to.
constexpr double kSecondsPerBatch = 0.02;
// The run is then made as an ordinary job, which says what it is waiting for.
constexpr double kSecondsOfPatience = 25;
constexpr int kMillisecondsPerLook = 100;

}  // namespace

struct Workers::Worker {
  explicit Worker(Job given) : job(std::move(given)) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      throw InputError(std::string("cannot start a worker: ") + std::strerror(errno));
    socket = Descriptor(ends[0]);
    const Descriptor inherited(ends[1]);
    fcntl(inherited.get(), F_SETFD, 0);
    job.environment[kWorkerVariable] = std::to_string(inherited.get());
    process.emplace(job);
  }

  Job job;
  Descriptor socket{-1};
  std::optional<RunningJob> process;
  std::vector<steering::Trial> trials;
  std::optional<Deadline> clock;
};

Workers::Workers(Job job, const std::filesystem::path& scratch, steering::Loops& loops)
    : job_(std::move(job)), preload_(FindRecorder(OwnExecutable()), scratch), loops_(loops) {
  preload_.ApplyTo(job_, {});
  job_.environment[kSteeringVariable] = "worker";
  job_.output = "/dev/null";
  job_.timeout_seconds = 0;
}

Workers::~Workers() {
  // An idle one exits at that, and a busy one is stopped.
  for (const std::unique_ptr<Worker>& worker : workers_) worker->socket.Close();
}

std::size_t Workers::busy() const {
  return std::ranges::count_if(workers_,
                               [](const auto& worker) { return !worker->trials.empty(); });
}

void Workers::Give(std::vector<steering::Trial> trials) {
  const auto idle =
      std::ranges::find_if(workers_, [](const auto& worker) { return worker->trials.empty(); });
  Worker& worker =
      idle != workers_.end() ? **idle : *workers_.emplace_back(std::make_unique<Worker>(job_));
  binary::ByteWriter request;
  Write(loops_, request);
  for (const steering::Trial& trial : trials) Write(trial, request);
  worker.trials = std::move(trials);
  worker.clock.emplace(kSecondsOfPatience);
  steering::SendBytes(worker.socket.get(), request.bytes);
}

steering::TrialResult Workers::WithoutOldNews(steering::TrialResult result) {
  const std::size_t known = told_.size();
  told_.insert(result.news.begin(), result.news.end());
  if (!result.news.empty() && told_.size() == known)
    result.kind = steering::TrialResult::Kind::kRoutine;
  return result;
}

Workers::Batch Workers::Collect(std::size_t position, bool replies) {
  Worker& worker = *workers_[position];
  Batch batch{std::exchange(worker.trials, {})};
  try {
    const std::string reply =
        replies ? steering::ReceiveBytes(worker.socket.get()).value_or("") : "";
    binary::ByteReader in(reply);
    ReadInto(in, loops_);
    while (batch.results.size() < batch.trials.size())
      batch.results.push_back(WithoutOldNews(steering::ReadResult(in)));
  } catch (const binary::Damage&) {
    std::array<char, 512> rest{};
    if (const ssize_t size = recv(worker.socket.get(), rest.data(), rest.size(), MSG_DONTWAIT);
        size > 0 && replies)
      refusal_.assign(rest.data(), size);
    workers_.erase(workers_.begin() + static_cast<std::ptrdiff_t>(position));
    appetite_ = 1;
    return {std::move(batch.trials)};
  }
  const bool quick = worker.clock && worker.clock->Elapsed() < kSecondsPerBatch;
  appetite_ = std::clamp<std::size_t>(quick ? appetite_ + 1 : appetite_ / 2, 1, kLargestBatch);
  return batch;
}

Workers::Batch Workers::Await(const std::function<bool()>& stops) {
  for (;;) {
    std::vector<pollfd> sources;
    for (const std::unique_ptr<Worker>& worker : workers_) {
      const bool works = !worker->trials.empty() && worker->process;
      sources.push_back({.fd = works ? worker->socket.get() : -1, .events = POLLIN});
      sources.push_back({.fd = works ? worker->process->end() : -1, .events = POLLIN});
    }
    poll(sources.data(), sources.size(), kMillisecondsPerLook);
    for (std::size_t position = 0; position < workers_.size(); ++position) {
      const Worker& worker = *workers_[position];
      if (worker.trials.empty()) continue;
      const bool replies = sources[2 * position].revents != 0;
      if (replies || sources[2 * position + 1].revents != 0 ||
          (worker.clock && worker.clock->Passed()) || stops())
        return Collect(position, replies);
    }
  }
}

}  // namespace rmacheck
