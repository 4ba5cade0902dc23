// A shorter output over a longer file, whose end is left behind (rule 43).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "sim/core/finding.h"
#include "traces/layout/byte_set.h"

namespace rmacheck::sim {

struct File;
struct Step;

// What has been written since the latest open that may mean to replace the file.
struct Output {
  std::optional<CallInstance> opened;  // empty if nothing older is at stake
  std::int64_t old_size = 0;
  ByteRange written;  // from the first byte to the last
  // The file was made by other code of this run, so a lone writer is taken to be mending it.
  bool needs_several_writers = false;
  std::set<Rank> writers;                                 // two at most
  std::int64_t round = 0;                                 // how often its open has been made
  std::map<SiteId, std::map<Rank, std::int64_t>> rounds;  // likewise for each open and process
};

// The current call has opened the file.
void BeginOutput(const Step& step, File& file);
void NoteFileAccess(const Step& step, File& file, ByteRange bytes, bool writes);
// The program has chosen the file's size.
void NoteResize(File& file);

void ReportStaleTail(const Step& step, const File& file);
void ReportStaleTails(const Step& step);

}  // namespace rmacheck::sim
