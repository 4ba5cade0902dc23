#include <fmt/format.h>

#include <iterator>
#include <ostream>

#include "traces/text/format_call.h"
#include "traces/text/text.h"
#include "traces/text/vocabulary.h"

namespace rmacheck {
namespace {

using namespace text;

constexpr std::size_t kFlushSize = 1 << 16;

std::string Comment(std::string_view text) {
  std::string comment = "# ";
  while (!text.empty()) {
    const std::size_t length = PrintableLength(text);
    comment += length > 0 ? text.substr(0, length) : " ";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return comment.erase(comment.find_last_not_of(' ') + 1);
}

// A site that `at=` can give.
bool IsSimple(const Site& site) {
  if (site.frames.size() != 1) return false;
  const Frame& frame = site.frames[0];
  return !frame.file.empty() && frame.line > 0 &&
         frame == Frame{.file = frame.file, .line = frame.line};
}

class TextWriter {
 public:
  TextWriter(const TraceInfo& info, std::string_view comment)
      : info_(info), site_words_(info.sites.size(), " site=0") {
    Print("{} {}\n", kFirstWord, kVersion);
    while (!comment.empty()) {
      const std::string_view line = comment.substr(0, comment.find('\n'));
      Print("{}\n", Comment(line));
      comment.remove_prefix(std::min(line.size() + 1, comment.size()));
    }
    // In this order, a file that is cut anywhere lacks either its ranks or a promised end.
    Print("verbatim\nranks {}\n", info.ranks);
    if (!info.library.empty()) Print("library {}\n", Quote(info.library));
    if (!info.command.empty()) Print("command {}\n", Quote(info.command));
    if (!info.failure.empty()) Print("failure {}\n", Quote(info.failure));
    if (info.big_endian) Print("byte_order big\n");
    for (const auto& [name, value] : info.environment)
      Print("env {}={}\n", Quote(name), Quote(value));
    if (info.has_accesses) Print("accesses\n");
    if (info.instrumented) Print("instrumented\n");
    if (info.separate) Print("separate\n");
    if (info.file_model != FileModel::kDefault) Print("file_model {}\n", Name(info.file_model));
    if (info.has_data) Print("data\n");
    if (info.deep) Print("deep\n");
    if (info.death) Print("death {} {}\n", info.death->rank, Quote(info.death->cause));
    WriteHosts();
    WriteThreads();
  }

  // Must come before the events that use it.
  void DefineSite(SiteId id) {
    const Site& site = info_.sites[id];
    if (site.frames.empty()) return;
    if (IsSimple(site)) {
      site_words_[id] = " at=" + Quote(Describe(site.frames[0]));
      return;
    }
    for (const Frame& frame : site.frames) WriteFrame(id, frame);
    site_words_[id] = fmt::format(" site={}  {}", id, Comment(DescribeBriefly(UserFrame(site))));
  }

  void WriteEvent(const Event& event, bool with_times) {
    Print("{}: ", info_.Label(event.rank));
    AppendCall(event, info_.ranks, text_);
    if (with_times && event.entered != 0) Print(" entered={}", event.entered);
    if (with_times && event.returned != 0) Print(" returned={}", event.returned);
    text_.append(site_words_.at(event.site)).push_back('\n');
  }

  std::string& text() { return text_; }

 private:
  template <typename... Values>
  void Print(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
  }

  void WriteHosts() {
    const std::vector<std::string>& hosts = info_.hosts;
    for (std::size_t first = 0, last = 0; first < hosts.size(); first = ++last) {
      while (last + 1 < hosts.size() && hosts[last + 1] == hosts[first]) ++last;
      Print("host {}", first);
      if (last > first) Print("..{}", last);
      Print(" {}\n", Quote(hosts[first]));
    }
  }

  void WriteThreads() {
    const std::vector<Thread>& threads = info_.threads;
    for (auto first = threads.begin(), last = first; first != threads.end(); first = last) {
      while (last != threads.end() && last->process == first->process) ++last;
      Print("threads {} {}\n", first->process, last - first);
    }
  }

  void WriteFrame(SiteId id, const Frame& frame) {
    Print("site {}", id);
    if (!frame.function.empty()) Print(" function={}", Quote(frame.function));
    if (!frame.file.empty()) Print(" file={}", Quote(frame.file));
    if (frame.line > 0) Print(" line={}", frame.line);
    if (!frame.module.empty()) Print(" module={}", Quote(frame.module));
    if (frame.offset != 0) Print(" offset={:#x}", frame.offset);
    Print("\n");
  }

  const TraceInfo& info_;
  std::vector<std::string> site_words_;  // by SiteId: how an event's line ends
  std::string text_;
};

}  // namespace

void WriteText(const Trace& trace, std::ostream& out) {
  const TraceInfo& info = trace.info();
  TextWriter writer(info, {});
  for (SiteId id = 1; id < info.sites.size(); ++id) writer.DefineSite(id);
  for (Rank rank = 0; rank < info.actors() && out; ++rank) {
    writer.text() += '\n';
    const std::unique_ptr<EventReader> reader = trace.Open(rank);
    for (auto batch = reader->Read(); !batch.empty() && out; batch = reader->Read()) {
      for (const Event& event : batch) {
        writer.WriteEvent(event, true);
        if (writer.text().size() < kFlushSize) continue;
        out << writer.text();
        writer.text().clear();
      }
    }
  }
  out << writer.text() << "end\n";
}

std::string FormatSchedule(const TraceInfo& info, std::span<const Event> events,
                           std::string_view comment) {
  TextWriter writer(info, comment);
  std::vector<bool> used(info.sites.size());
  for (const Event& event : events) used.at(event.site) = true;
  for (SiteId id = 1; id < used.size(); ++id) {
    if (used[id]) writer.DefineSite(id);
  }
  writer.text() += '\n';
  for (const Event& event : events) writer.WriteEvent(event, false);
  return std::move(writer.text()) + "end\n";
}

}  // namespace rmacheck
