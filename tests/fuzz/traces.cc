// Both forms of a trace, and all that the commands do with one.
#include <cstdlib>
#include <numeric>
#include <sstream>

#include "checker/check.h"
#include "checker/stepper.h"
#include "checker/systems/model/read_input.h"
#include "models/input.h"
#include "report/graphs.h"
#include "report/steps.h"
#include "tests/fuzz/readers.h"
#include "tests/traces/support.h"
#include "traces/binary/rank_list.h"
#include "traces/binary/tail.h"
#include "traces/open_trace.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck::fuzz {
namespace {

using namespace binary;

// Larger jobs would take all the time.
constexpr Rank kMostActors = 32;
constexpr std::int64_t kMostSteps = 100;
constexpr char kFixtures[] = "tests/traces/fixtures/";

void Show(const Trace& trace) {
  std::ostringstream out;
  const Sources sources;
  BriefSteps brief(trace.info(), sources);
  const ReplayEnd end = Replay(*View(trace, Layer::kData), {.contents = ByteRange{0, 64}},
                               [&](const ReplayStep& step) {
                                 WriteStep(trace.info(), sources, step, out);
                                 brief.Write(step, out);
                                 return step.number < kMostSteps;
                               });
  WriteReplayEnd(trace.info(), sources, end, out);
  for (const bytes::Snapshot& snapshot : end.contents) WriteSnapshot(snapshot, out);

  std::vector<Rank> lanes(trace.info().actors());
  std::iota(lanes.begin(), lanes.end(), 0);
  const Timeline timeline =
      BuildTimeline(*View(trace, Layer::kCalls), lanes, [](const Event&) { return true; });
  WritePerfetto(trace.info(), timeline, out);
  WriteDot(trace.info(), timeline, out);
}

void CheckAndShow(const Trace& trace) {
  WriteReports(trace.info(), Check(trace, {.timeout_seconds = kCheckSeconds, .causes = true}));
  Show(trace);
  try {
    model::ReadInput(*View(trace, Layer::kCalls), "input");
  } catch (const InputError&) {
    // It takes only a trace that runs to its end.
  }
}

bool ClaimsManyRanks(const std::string& text) {
  for (std::size_t at = 0; (at = text.find("ranks", at)) != text.npos;) {
    if (std::strtoll(&text[at += 5], nullptr, 0) > kMostActors) return true;
  }
  return false;
}

void DumpOnly(const Trace& trace) { Dump(trace); }
void DumpAndRead(const Trace& trace) { ParseText(Dump(trace), "dump.rmt"); }

template <void Use(const Trace&)>
bool ReadTextTrace(const std::string& text) {
  if (ClaimsManyRanks(text)) return false;
  std::unique_ptr<Trace> trace;
  try {
    trace = ParseText(text, "input.rmt");
  } catch (const InputError&) {
    return false;
  }
  if (trace->info().actors() <= kMostActors) Use(*trace);
  return true;
}

Inputs TextTraces() {
  Inputs traces = ReadFiles(kFixtures, ".rmt");
  for (const std::string& rules : ReadFiles("tests/sim/rules", ".rmt")) {
    for (const std::string& rule : SplitBefore("\n## ", rules))
      traces.push_back("rmacheck-trace 1" + rule);
  }
  return traces;
}

// Whoever makes a file on purpose can get its checksums right, and a fuzzer cannot.
std::string WithChecksums(std::string_view file, std::uint64_t& identity) {
  std::string sealed(file.substr(0, kPreambleSize));
  file.remove_prefix(sealed.size());
  for (identity = 0; file.size() >= kChunkHeaderSize;) {
    ByteReader in(file);
    ChunkHeader header{.kind = static_cast<ChunkKind>(in.Word(4)),
                       .in_call = in.Word(4) != 0,
                       .size = static_cast<std::uint32_t>(in.Word(4)),
                       .calls = static_cast<std::uint32_t>(in.Word(4)),
                       .oldest_far_amendment = in.Word(8)};
    const std::string_view payload = file.substr(kChunkHeaderSize, header.size);
    header.size = static_cast<std::uint32_t>(payload.size());
    header.checksum = Checksum(payload);
    sealed += EncodeChunkHeader(header, identity, sealed.size()).append(payload);
    if (identity == 0) identity = header.checksum;
    file.remove_prefix(kChunkHeaderSize + payload.size());
  }
  return sealed.append(file);
}

std::string TailWithChecksum(std::string tail, std::uint64_t identity) {
  if (tail.size() < kTailPayloadOffset) return tail;
  ByteReader in(std::string_view(tail).substr(kTailCommitOffset));
  const auto state = static_cast<std::uint32_t>(in.Word(8));
  const std::uint64_t slots[] = {in.Word(8), in.Word(8)};
  std::uint32_t sum = 0;
  for (const char byte : tail.substr(kTailPayloadOffset, state >> kLengthShift))
    sum += static_cast<std::uint8_t>(byte);
  ByteWriter word;
  word.Word(CommitWord(state, sum, TailSeed(identity, slots[state >> kSlotShift & 1])), 8);
  return tail.replace(kTailCommitOffset, 8, word.bytes);
}

// An input is a folder's files, one after another.
template <void Use(const Trace&)>
bool ReadRecording(const std::string& files) {
  const TraceFolder folder;
  Rank ranks = 0;
  std::uint64_t identity = 0;
  for (const std::string& file : SplitBefore(kMagic, files)) {
    const auto begins_with = [&](ChunkKind kind) {
      return file.size() > kPreambleSize + 1 && file[kPreambleSize] == static_cast<char>(kind) &&
             file[kPreambleSize + 1] == 0;
    };
    if (begins_with(ChunkKind::kManifest)) {
      WriteFile(folder.path() / kManifestName, WithChecksums(file, identity));
    } else if (begins_with(ChunkKind::kRankHeader)) {
      WriteFile(folder.path() / RankFileName(ranks++), WithChecksums(file, identity));
    } else {
      WriteFile(folder.path() / TailFileName(ranks - 1), TailWithChecksum(file, identity));
    }
  }
  std::unique_ptr<Trace> trace;
  try {
    if (CountRanks(folder.path()) > kMostActors) return false;
    trace = OpenTrace(folder.path());
  } catch (const InputError&) {
    return false;
  }
  if (trace->info().actors() <= kMostActors) Use(*trace);
  return true;
}

std::string Joined(const std::filesystem::path& folder) {
  std::string joined;
  for (const std::string& file : ReadFiles(folder)) joined += file;
  return joined;
}

Inputs Recordings() {
  Inputs recordings;
  for (const std::string name : {"version1", "version1-instrumented", "version1-s390x"})
    recordings.push_back(Joined(kFixtures + name));
  for (const std::string& text : TextTraces()) {
    const std::unique_ptr<Trace> trace = ParseText(text, "seed.rmt");
    const TraceInfo& info = trace->info();
    if (info.ranks > kMostActors || !info.threads.empty()) continue;
    const TraceFolder folder;
    for (Rank rank = 0; rank < info.ranks; ++rank) {
      std::string error;
      const auto writer = RankWriter::Create(
          folder.path(),
          {.rank = rank, .ranks = info.ranks, .has_data = info.has_data, .deep = info.deep}, error);
      for (Event event : rmacheck::ReadRank(*trace, rank)) {
        event.site = 0;
        writer->Call(event);
        writer->Returned();
      }
      writer->Close();
    }
    recordings.push_back(Joined(folder.path()));
  }
  return recordings;
}

}  // namespace

const Reader kTextTraces = {"text-traces", ReadTextTrace<DumpAndRead>, TextTraces, true};
const Reader kRecordings = {"recordings", ReadRecording<DumpOnly>, Recordings};
const Reader kCheckedTextTraces = {"checked-text-traces", ReadTextTrace<CheckAndShow>, TextTraces,
                                   true};
const Reader kCheckedRecordings = {"checked-recordings", ReadRecording<CheckAndShow>, Recordings};

}  // namespace rmacheck::fuzz
