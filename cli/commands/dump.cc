#include <iostream>
#include <optional>

#include "cli/checking/check_recording.h"
#include "cli/commands/commands.h"
#include "cli/selection.h"
#include "report/graphs.h"
#include "report/report.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

struct DumpOptions : SelectionOptions {
  std::string trace;
  std::string format = "text";
};

// Passes a trace on, and notes the first cut in it.
class CutWatcher final : public Trace {
 public:
  CutWatcher(const Trace& trace, std::optional<std::string>& cut) : trace_(trace), cut_(cut) {}

  [[nodiscard]] const TraceInfo& info() const override { return trace_.info(); }
  [[nodiscard]] std::unique_ptr<EventReader> Open(Rank rank) const override {
    return std::make_unique<Reader>(trace_.Open(rank), cut_);
  }

 private:
  class Reader final : public EventReader {
   public:
    Reader(std::unique_ptr<EventReader> reader, std::optional<std::string>& cut)
        : reader_(std::move(reader)), cut_(cut) {}

    std::span<const Event> Read() override {
      const std::span<const Event> events = reader_->Read();
      if (!cut_ && !events.empty() && events.back().op == Op::kCut)
        cut_ = events.back().more().text;
      return events;
    }

   private:
    std::unique_ptr<EventReader> reader_;
    std::optional<std::string>& cut_;
  };

  const Trace& trace_;
  std::optional<std::string>& cut_;
};

Timeline TimelineOf(const Trace& trace, Selection& selection) {
  constexpr std::size_t kMostLanes = 1024;
  constexpr std::int64_t kMostCalls = 1'000'000;
  const auto refuse = [](const std::string& limit) {
    throw InputError("a drawing takes at most " + limit +
                     "; choose some with --rank, --window or --time");
  };
  if (selection.actors().size() > kMostLanes) refuse(Count(kMostLanes, "rank"));
  std::int64_t kept = 0;
  return BuildTimeline(trace, selection.actors(), [&](const Event& event) {
    if (!selection.Keeps(event)) return false;
    if (++kept > kMostCalls) refuse(Count(kMostCalls, "call"));
    return true;
  });
}

ExitStatus DumpCommand(const DumpOptions& options) {
  const std::unique_ptr<Trace> trace = OpenRecording(options.trace);
  std::optional<std::string> cut;
  const CutWatcher watched(*trace, cut);
  Selection selection(options, *trace);
  if (options.format == "text") {
    WriteText(*selection.AsTrace(watched), std::cout);
  } else {
    const auto write = options.format == "dot" ? WriteDot : WritePerfetto;
    write(trace->info(), TimelineOf(*View(watched, Layer::kCalls), selection), std::cout);
  }
  if (!std::cout.flush()) throw InputError("standard output cannot be written");
  if (!cut) return kExitClean;
  std::cerr << "rmacheck: the trace is incomplete: " << Printable(*cut) << '\n';
  return kExitInconclusive;
}

}  // namespace

Command DeclareDump() {
  Command command{"dump", "Print a trace as text, which check reads back, or for a viewer",
                  "dump --format perfetto --rank 0..3 app.trace > app.json"};
  DumpOptions& options = command.Bind(DumpCommand);
  command.Add("--format", &options.format, "Perfetto's trace JSON, or a graph for Graphviz",
              {.shows_default = true, .choices = {"text", "perfetto", "dot"}});
  command.Add("--rank RANKS", &options.ranks, "Only these ranks, such as 0,4..7");
  command.Add("--window N", &options.window, "Only the calls on each rank's Nth window");
  command.Add("--time FROM..TO", &options.times, "Only the calls within these seconds of the run");
  command.Add("TRACE", &options.trace, "A recorded folder, or a .rmt file", {.required = true});
  return command;
}

}  // namespace rmacheck
