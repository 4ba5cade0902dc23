#include "checker/systems/model/search.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "sim/core/hash.h"

namespace rmacheck::explore {
namespace {

constexpr double kSecondsBetweenReadings = 0.02;
constexpr std::int64_t kWorkOfAMove = 200;

constexpr std::int64_t kMegabyte = 1'000'000;

std::int64_t ResidentBytes() {
  std::int64_t size = 0;
  std::int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

std::int64_t UsableBytes() {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::int64_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  if (rlimit limit{};
      getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(bytes)) {
    bytes = static_cast<std::int64_t>(limit.rlim_cur / 2);
  }
  return bytes / 4 * 3;
}

}  // namespace

Budget::Budget(const Options& options)
    : options_(options),
      deadline_(options.timeout_seconds),
      most_bytes_(options.most_bytes > 0 ? options.most_bytes : UsableBytes()) {}

bool Budget::Spend(std::int64_t states, std::int64_t moves) {
  states_ += states;
  moves_ += moves;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || spent() || Elapsed() < next_reading_) return !spent();
  next_reading_ = Elapsed() + kSecondsBetweenReadings;
  const Progress progress{states_, moves_, ResidentBytes(), Elapsed()};
  if (options_.show_progress) options_.show_progress(progress);
  if (deadline_.Passed()) reason_ = "the time limit ran out";
  if (progress.bytes > most_bytes_)
    reason_ = fmt::format("the memory limit of {} MB ran out", most_bytes_ / kMegabyte);
  spent_ = !reason_.empty();
  return !spent();
}

model::Context Problem::NewContext(const model::Assumptions& assumptions) const {
  model::Context context(program, assumptions, options.partial_order);
  context.assumptions.Renew();
  context.thorough |= thorough;
  context.fair = AsksForFairness();
  context.out_of_time = [this] { return !budget.Spend(0, 0); };
  return context;
}

void Coverage::Add(const model::Context& context) {
  Add(Coverage{.calls = context.calls,
               .reached = context.reached,
               .landed_at_once = context.landed_at_once,
               .relied_on_buffering = context.relied_on_buffering});
}

void Coverage::Add(const Coverage& other) {
  states += other.states;
  moves += other.moves;
  executions += other.executions;
  calls += other.calls;
  reached.resize(std::max(reached.size(), other.reached.size()));
  for (std::size_t label = 0; label < other.reached.size(); ++label)
    reached[label] |= other.reached[label];
  landed_at_once.insert(other.landed_at_once.begin(), other.landed_at_once.end());
  relied_on_buffering |= other.relied_on_buffering;
}

void Outcome::Note(const Problem& problem, const sim::Finding& finding,
                   const std::function<Path()>& path) {
  FindingKey key = problem.lines.KeyOf(finding);
  const auto known = std::ranges::find(examples, key, &Counterexample::key);
  if (known != examples.end() && known->severity <= finding.severity) return;
  Counterexample example{std::move(key), finding.severity, path(), problem.thorough};
  if (known != examples.end()) {
    *known = std::move(example);
  } else {
    examples.push_back(std::move(example));
  }
}

bool Outcome::HasError() const {
  return std::ranges::count(examples, sim::Severity::kError, &Counterexample::severity) > 0;
}

std::int64_t WorkOf(const model::Context& context) {
  return context.instructions + kWorkOfAMove * context.moves;
}

}  // namespace rmacheck::explore
