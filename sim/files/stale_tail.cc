#include "sim/files/stale_tail.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/library_exemptions.h"
#include "sim/core/step.h"

namespace rmacheck::sim {

void BeginOutput(const Step& step, File& file) {
  const Event& event = step.event;
  if (event.inode == 0 || !event.Has(flag::kCreate) || event.Has(flag::kAppend | flag::kReadOnly) ||
      step.state.exemptions->Has(event.site, Exemption::kOwnsItsFiles))
    return;
  Output& output = file.output;
  const bool is_known = output.rounds.contains(event.site);
  const std::int64_t round = ++output.rounds[event.site][step.process.rank];
  if (is_known ? round <= output.round : output.opened.has_value()) return;
  output = {.old_size = file.size,
            .needs_several_writers = !is_known && file.sized,
            .round = round,
            .rounds = std::move(output.rounds)};
  if (file.size > 0 && !event.Has(flag::kTruncating | flag::kNewFile)) output.opened = step.place();
}

void NoteFileAccess(const Step& step, File& file, ByteRange bytes, bool writes) {
  Output& output = file.output;
  if (!output.opened) return;
  if (!writes) {
    // A program that reads first is updating the file.
    if (output.writers.empty()) output.opened.reset();
    return;
  }
  if (output.writers.empty()) output.written = bytes;
  output.written = {std::min(output.written.begin, bytes.begin),
                    std::max(output.written.end, bytes.end)};
  if (output.writers.size() < 2) output.writers.insert(step.process.rank);
}

void NoteResize(File& file) { file.output.opened.reset(); }

void ReportStaleTail(const Step& step, const File& file) {
  const Output& output = file.output;
  if (!output.opened || output.writers.size() < (output.needs_several_writers ? 2 : 1) ||
      output.written.begin > 0 || output.written.end >= output.old_size)
    return;
  step.observer.Found(
      {.kind = Kind::kCorruption,
       .severity = Severity::kWarning,
       .message = fmt::format("{} keeps the end of an older file: {} bytes are written over {}",
                              BaseName(file.path), output.written.end, output.old_size),
       .advice = output.opened->op == Op::kFileOpen
                     ? "MPI_MODE_CREATE does not truncate: to replace the file, delete it first or "
                       "call MPI_File_set_size"
                     : "to replace the file, delete it first or truncate it, as O_TRUNC and "
                       "status='replace' do",
       .sides = {{*output.opened, "leaves " + DescribeBytes(output.written.end, output.old_size) +
                                      " as they were"}}});
}

void ReportStaleTails(const Step& step) {
  for (const auto& [space, file] : step.state.files.contents) ReportStaleTail(step, file);
}

}  // namespace rmacheck::sim
