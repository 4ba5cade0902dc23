#include "checker/races/sharded_scan.h"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>

namespace rmacheck {
namespace {

// Each thread repeats the work on the calls and holds their state, so more would gain little.
constexpr int kMostThreads = 4;
constexpr Rank kMostRanksForThreads = 4096;
// Threads take over, from the start, if a survey finds mostly accesses within these many calls.
constexpr std::int64_t kFirstLook = 1 << 15;
constexpr std::int64_t kLastLook = 1 << 22;

bool IsMostlyAccesses(SurveyProgress so_far) {
  return so_far.calls >= kFirstLook && so_far.calls <= kLastLook &&
         so_far.plain_accesses > so_far.calls / 4 * 3;
}

int ThreadsFor(const TraceInfo& info) {
  const auto allowed = static_cast<int>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  if (info.actors() > kMostRanksForThreads) return 1;
  return std::min({allowed, tbb::this_task_arena::max_concurrency(), kMostThreads});
}

Survey SurveyWith(const Trace& trace, const Lines& lines, const Deadline& deadline,
                  const Helpers& helpers) {
  Survey survey = SurveyTrace(trace, lines, deadline, {.share = Share(0, helpers.count + 1)});
  bool finished = survey.finished;
  bool news = false;
  Contests contests = survey.contests;
  std::int64_t events = survey.coverage.events;
  for (Screening& other : helpers.collect()) {
    if (other.finished && survey.finished && other.events != survey.coverage.events)
      throw InputError("the trace changed while it was checked, or differs from host to host");
    finished &= other.finished;
    events = std::min(events, other.events);
    news |= !other.contests.stripes.empty();
    contests.stripes.merge(other.contests.stripes);
    contests.latest_call = std::max(contests.latest_call, other.contests.latest_call);
  }
  if (news) {
    // What was found before the time ran out is still reported.
    const std::int64_t end = std::max(events, contests.latest_call);
    survey = SurveyTrace(trace, lines, {},
                         {.share = Share(contests.stripes), .goes_on = [&](SurveyProgress so_far) {
                            return finished || so_far.calls <= end;
                          }});
  }
  survey.finished = finished;
  return survey;
}

Survey SurveyWithThreads(const Trace& trace, const Lines& lines, const Deadline& deadline,
                         int threads) {
  std::vector<Screening> screenings(threads - 1);
  tbb::task_group group;
  for (int part = 1; part < threads; ++part)
    group.run([&, part] { screenings[part - 1] = Screen(trace, Share(part, threads), deadline); });
  const auto collect = [&] {
    group.wait();
    return screenings;
  };
  try {
    return SurveyWith(trace, lines, deadline, {threads - 1, collect});
  } catch (...) {
    group.wait();
    throw;
  }
}

}  // namespace

Screening Screen(const Trace& trace, const Share& share, const Deadline& deadline) {
  Survey survey = SurveyTrace(trace, Lines(trace.info()), deadline, {.share = share});
  return {survey.finished, survey.coverage.events, std::move(survey.contests)};
}

Survey SurveyInShares(const Trace& trace, const Lines& lines, const Deadline& deadline,
                      const Helpers& helpers) {
  if (helpers.count > 0) return SurveyWith(trace, lines, deadline, helpers);
  const int threads = ThreadsFor(trace.info());
  bool hands_over = false;
  const auto goes_on = [&](SurveyProgress so_far) {
    hands_over = threads > 1 && IsMostlyAccesses(so_far);
    return !hands_over;
  };
  Survey survey = SurveyTrace(trace, lines, deadline, {.goes_on = goes_on});
  if (!hands_over) return survey;
  return SurveyWithThreads(trace, lines, deadline, threads);
}

}  // namespace rmacheck
