// Writes, as the recorder would on this machine, a run whose races turn on the values of atomics.
// Usage: write_trace FOLDER
//
// A counter starts at 255. Ranks 1 and 2 each put a word, and then add 1 and 256 to the counter.
// Rank 3 sees 256 and gets both words, so it races with rank 2 alone.
#include <cstring>
#include <iostream>
#include <vector>

#include "traces/basic_type.h"
#include "traces/binary/folder.h"
#include "traces/value_bytes.h"

namespace rmacheck {
namespace {

constexpr Rank kRanks = 4;
constexpr Handle kWindow = kFirstUserHandle;
constexpr std::int64_t kBuffers = 0x3ff'0000'0000;

std::int64_t ValueOf(std::int32_t number) {
  ValueBytes bytes{};
  std::memcpy(bytes.data(), &number, sizeof number);
  return ToValue(bytes);
}

class Run {
 public:
  explicit Run(std::string folder) : folder_(std::move(folder)) {
    for (Rank rank = 0; rank < kRanks; ++rank) {
      std::string error;
      writers_.push_back(RankWriter::Create(folder_, {.rank = rank, .ranks = kRanks}, error));
      if (writers_.back() == nullptr) throw InputError(error);
    }
  }

  // Each `line` stands for one of a program.
  void Add(Rank rank, int line, Event event) {
    const RawFrame frame{"app", static_cast<std::uint64_t>(line)};
    summary_.frames[frame] = {{.function = "main", .file = "app.c", .line = line}};
    event.site = writers_[rank]->DefineSite({&frame, 1});
    event.entered = event.returned = ++now_;
    writers_[rank]->Call(event);
    writers_[rank]->Returned();
  }

  void AddToAll(int line, const Event& event) {
    for (Rank rank = 0; rank < kRanks; ++rank) Add(rank, line, event);
  }

  void Access(Rank rank, int line, Event event) {
    event.object = kWindow;
    event.count = event.target_count = 1;
    event.type = event.target_type = kInt;
    event.address = kBuffers + 8 * now_;
    if (event.op == Op::kFetchAndOp) {
      event.result_address = event.address + 4;
      event.result_count = 1;
      event.result_type = kInt;
    }
    Add(rank, line, event);
  }

  void Flush(Rank rank) { Add(rank, 99, {.op = Op::kWinFlush, .object = kWindow}); }

  void Close() {
    for (const std::unique_ptr<RankWriter>& writer : writers_) writer->Close();
    WriteManifest(folder_, summary_);
  }

 private:
  static constexpr Handle kInt = *FindBasicType("int");

  std::string folder_;
  std::vector<std::unique_ptr<RankWriter>> writers_;
  RunSummary summary_;
  std::int64_t now_ = 0;
};

Event Atomic(Op op, Reduction reduction, std::int32_t number) {
  Event event{.op = op};
  event.reduction = static_cast<std::int64_t>(reduction);
  event.flags = op == Op::kFetchAndOp ? flag::kHasFetched : flag::kHasValue;
  (op == Op::kFetchAndOp ? event.fetched : event.value) = ValueOf(number);
  return event;
}

void Write(Run run) {
  run.AddToAll(1, {.op = Op::kInit});
  Event create{.op = Op::kWinAllocate, .object = kCommWorld, .created = kWindow};
  create.address = 0x10000;
  create.size = 16;
  create.unit = 4;
  run.AddToAll(2, create);
  run.AddToAll(3, {.op = Op::kWinLockAll, .object = kWindow});
  run.Access(0, 4, Atomic(Op::kAccumulate, Reduction::kReplace, 255));
  run.Flush(0);
  run.AddToAll(5, {.op = Op::kBarrier, .object = kCommWorld});
  for (const Rank rank : {1, 2}) {
    run.Access(rank, 10 + rank, {.op = Op::kPut, .offset = rank});
    run.Flush(rank);
    run.Access(rank, 20 + rank, Atomic(Op::kAccumulate, Reduction::kSum, rank == 1 ? 1 : 256));
  }
  run.Access(3, 30, Atomic(Op::kFetchAndOp, Reduction::kNoOp, 256));
  run.Flush(3);
  for (const Rank rank : {1, 2}) run.Access(3, 30 + rank, {.op = Op::kGet, .offset = rank});
  run.AddToAll(40, {.op = Op::kWinUnlockAll, .object = kWindow});
  run.AddToAll(41, {.op = Op::kWinFree, .object = kWindow});
  run.AddToAll(42, {.op = Op::kFinalize});
  run.Close();
}

}  // namespace
}  // namespace rmacheck

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw rmacheck::InputError("usage: write_trace FOLDER");
    rmacheck::Write(rmacheck::Run(argv[1]));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
