#include "report/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "traces/shell_words.h"

namespace rmacheck {
namespace {

constexpr std::size_t kMostGapsListed = 24;
constexpr std::size_t kMostPlacesListed = 4;
constexpr const char* kFairness = "fairness: whether a rank can lose a lock or a retry for ever";

// They all say the same.
std::string DescribeGap(const Report& report, const std::vector<const Gap*>& gaps) {
  std::int64_t count = 0;
  std::set<std::size_t> jobs;
  for (const Gap* gap : gaps) {
    count += gap->count;
    jobs.insert(gap->jobs.begin(), gap->jobs.end());
  }
  std::string text;
  if (!jobs.empty()) text = report.result.jobs[*jobs.begin()].title();
  if (jobs.size() > 1) text += " and " + Count(std::ssize(jobs) - 1, "more job");
  text += (jobs.empty() ? "" : ": ") + gaps.front()->what;
  const std::optional<sim::CallInstance>& first = gaps.front()->place;
  if (!first) return text;
  std::vector<std::string> places;
  for (const Gap* gap : std::span(gaps).first(std::min(gaps.size(), kMostPlacesListed))) {
    if (!gap->place) continue;
    places.push_back(gap->place->who() +
                     (gap->place->site != 0 ? ", " + report.Where(*gap->place) : ""));
    --count;
  }
  return fmt::format("{} ({}{})", text, fmt::join(places, "; "),
                     count > 0 ? fmt::format(", and {} more like it", count) : "");
}

std::vector<std::string> DescribeGaps(const Report& report, bool fatal) {
  std::vector<std::vector<const Gap*>> groups;
  std::map<std::string_view, std::size_t> positions;
  for (const Gap& gap : report.result.gaps) {
    if (gap.fatal != fatal) continue;
    const std::size_t position = positions.try_emplace(gap.what, groups.size()).first->second;
    (position < groups.size() ? groups[position] : groups.emplace_back()).push_back(&gap);
  }
  std::vector<std::string> lines;
  for (const auto& group : std::span(groups).first(std::min(groups.size(), kMostGapsListed)))
    lines.push_back(DescribeGap(report, group));
  if (groups.size() > lines.size())
    lines.push_back(fmt::format("and {} more", groups.size() - lines.size()));
  return lines;
}

void AddLimitsOfThreads(const TraceInfo& info, std::vector<std::string>& limits) {
  if (info.threads.empty()) return;
  limits.emplace_back("other orders in which threads might take their mutexes");
  if (std::ranges::any_of(info.threads, [](const Thread& thread) {
        return thread.number + 1 >= kMostRecordedThreads;
      })) {
    limits.push_back(
        fmt::format("some races among a rank's threads and tasks, as over {} were unordered",
                    kMostRecordedThreads));
  }
}

void AddLimitsOfDepth(const Report& report, std::vector<std::string>& limits) {
  const Coverage& coverage = report.result.coverage;
  if (coverage.one_sided_operations + coverage.file_accesses == 0) return;
  constexpr const char* kBytes = "whether the right bytes arrive";
  if (coverage.pes > 0)
    return limits.push_back(fmt::format("{}, and the pWrk arrays of reductions", kBytes));
  constexpr const char* kLibrary = "what the MPI library does inside its calls";
  if (!report.info.has_data && !report.info.deep) {
    limits.push_back(
        fmt::format("{}, and {}: record with --data --deep for those", kBytes, kLibrary));
  } else if (!report.info.has_data) {
    limits.push_back(fmt::format("{}: record with --data for that", kBytes));
  } else if (!report.info.deep) {
    limits.push_back(fmt::format("{}: record with --deep for that", kLibrary));
  }
}

void AddLimitsOfSearch(const Exploration& search, std::vector<std::string>& limits) {
  if (search.deviations) {
    limits.push_back(fmt::format(
        "schedules with more than {}, of which {} known", Count(*search.deviations, "deviation"),
        search.waiting == 1 ? "1 is" : fmt::format("{} are", search.waiting)));
  }
  limits.emplace_back(
      "other inputs and numbers of ranks; paths that turn on the order of plain loads and stores, "
      "or on a rank leaving a collective before all have entered it");
  limits.emplace_back(kFairness);
}

}  // namespace

std::vector<std::string> Report::Obstacles() const { return DescribeGaps(*this, true); }

std::vector<std::string> Report::Limits() const {
  std::vector<std::string> limits;
  if (result.model) {
    if (!result.model->parameters.empty()) {
      limits.push_back("other values of the parameters than " +
                       (result.model->sweep.empty() ? result.model->parameters : "those swept"));
    }
    limits.emplace_back("whether any code follows the model");
    if (!result.model->fair) limits.emplace_back(kFairness);
  } else if (result.coverage.programs) {
    limits.emplace_back("other programs, settings and numbers of ranks than these");
  } else {
    const bool has_pes = result.coverage.pes > 0;
    if (info.instrumented) {
      limits.emplace_back("the loads and stores of code that rmacheck cc did not build");
    } else if (!info.has_accesses) {
      limits.push_back(fmt::format(
          "the program's own loads and stores: only its {} calls and its frees are recorded",
          has_pes ? "OpenSHMEM and MPI" : "MPI"));
    }
    if (!info.has_accesses) {
      AddLimitsOfThreads(info, limits);
      limits.push_back(fmt::format("files that are mapped, or used before {} or by other programs",
                                   has_pes ? "shmem_init" : "MPI_Init"));
      limits.emplace_back(
          "a library's own rules, except those listed for Global Arrays, HDF5 and PnetCDF");
    }
    if (!info.has_accesses && !info.library.empty()) AddLimitsOfDepth(*this, limits);
    if (!result.exploration) {
      limits.emplace_back("paths that this run did not take: it takes reruns to explore those");
    } else {
      AddLimitsOfSearch(*result.exploration, limits);
    }
  }
  std::ranges::move(DescribeGaps(*this, false), std::back_inserter(limits));
  return limits;
}

std::vector<std::string> Report::Unchecked() const {
  std::vector<std::string> unchecked = Obstacles();
  std::ranges::move(Limits(), std::back_inserter(unchecked));
  return unchecked;
}

std::vector<std::string> Report::Notes(const ReportedFinding& reported) const {
  std::vector<std::string> lines;
  for (std::size_t number = 0; number < reported.finding.notes.size(); ++number) {
    const sim::Note& note = reported.finding.notes[number];
    if (!note.moment) {
      lines.push_back(note.before);
    } else if (number < reported.note_places.size()) {
      if (const std::optional<sim::CallInstance>& call = reported.note_places[number])
        lines.push_back(
            fmt::format("{}{} at {}{}", note.before, call->name(), Where(*call), note.after));
    }
  }
  if (!reported.cause && reported.no_cause == NoCause::kNoChangeWorks)
    lines.emplace_back("no small change was found that removes it and brings no other finding");
  if (!reported.cause && reported.no_cause == NoCause::kOutOfTime)
    lines.emplace_back("no change was verified within the time for repairs");
  return lines;
}

std::vector<std::string> Report::Hints() const {
  bool lacks_lines = false;
  std::set<std::string> stripped;
  for (const ReportedFinding& reported : result.findings) {
    for (const sim::Location& side : reported.finding.sides) {
      const Frame& frame = FrameOf(side.place);
      if (!frame.file.empty()) continue;
      if (frame.function.empty() && !frame.module.empty()) {
        stripped.insert(frame.module);
      } else {
        lacks_lines = true;
      }
    }
  }
  std::vector<std::string> hints;
  if (verdict() == Verdict::kInconclusive && !result.next_step.empty())
    hints.push_back(result.next_step);
  if (lacks_lines || !stripped.empty())
    hints.emplace_back("build the program with -g to see files and lines");
  for (const std::string& module : stripped) {
    hints.push_back(fmt::format(
        "{} is stripped, so calls and callers are offsets, and a library that is linked into it "
        "passes for your own code. With a copy that is not stripped: addr2line -fie {} OFFSET",
        BaseName(module), QuotedForShell({module})));
  }
  return hints;
}

std::string_view Name(Verdict verdict) {
  constexpr std::string_view kNames[] = {"clean", "findings", "inconclusive"};
  return kNames[static_cast<int>(verdict)];
}

std::string Count(std::int64_t count, std::string_view noun, std::string_view plural_ending) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural_ending);
}

}  // namespace rmacheck
