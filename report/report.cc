#include "report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace rmacheck {
namespace {

constexpr std::size_t kMostGapsListed = 24;
constexpr const char* kFairness = "fairness: whether a rank can lose a lock or a retry for ever";

std::string DescribeGap(const Report& report, const Gap& gap) {
  if (!gap.place) return gap.what;
  const sim::CallInstance& place = *gap.place;
  std::string where = place.who();
  if (place.site != 0) where += ", " + Where(report.FrameOf(place));
  if (gap.count > 1) where += fmt::format(", and {} more like it", gap.count - 1);
  return fmt::format("{} ({})", gap.what, where);
}

std::vector<std::string> DescribeGaps(const Report& report, bool fatal) {
  std::vector<std::string> lines;
  std::size_t count = 0;
  for (const Gap& gap : report.result.gaps) {
    if (gap.fatal == fatal && ++count <= kMostGapsListed) lines.push_back(DescribeGap(report, gap));
  }
  if (count > lines.size()) lines.push_back(fmt::format("and {} more", count - lines.size()));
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
    limits.emplace_back(kFairness);
  } else if (result.coverage.programs) {
    limits.emplace_back("other programs, settings and numbers of ranks than these");
  } else {
    if (info.instrumented) {
      limits.emplace_back("the loads and stores of code that rmacheck cc did not build");
    } else if (!info.has_accesses) {
      limits.emplace_back(
          "the program's own loads and stores: only its MPI calls and its frees are recorded");
    }
    if (!info.has_accesses) {
      AddLimitsOfThreads(info, limits);
      limits.emplace_back(
          "plain file access, such as write or fopen, and all else that bypasses MPI");
      limits.emplace_back(
          "a library's own semantics, such as HDF5's or Global Arrays': only its MPI calls are "
          "checked");
    }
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
        lines.push_back(fmt::format("{}{} at {}{}", note.before, call->name(),
                                    Where(FrameOf(*call)), note.after));
    }
  }
  return lines;
}

bool Report::LacksLines() const {
  return std::ranges::any_of(result.findings, [&](const ReportedFinding& reported) {
    return std::ranges::any_of(reported.finding.sides, [&](const sim::Location& side) {
      return FrameOf(side.place).file.empty();
    });
  });
}

std::string_view Name(Verdict verdict) {
  constexpr std::string_view kNames[] = {"clean", "findings", "inconclusive"};
  return kNames[static_cast<int>(verdict)];
}

std::string Where(const Frame& frame) {
  static const std::string kHere = [] {
    std::error_code unknown;
    return std::filesystem::current_path(unknown).string() + "/";
  }();
  const std::string text = Describe(frame);
  return kHere.size() > 2 && text.starts_with(kHere) ? text.substr(kHere.size()) : text;
}

std::string Count(std::int64_t count, std::string_view noun, std::string_view plural_ending) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural_ending);
}

}  // namespace rmacheck
