// Writes the trace of a job that was never run, for measuring how checking grows.
// Usage: generate FOLDER PATTERN RANKS EVENTS [race]
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <string>

#include "traces/basic_type.h"
#include "traces/binary/folder.h"
#include "traces/binary/rank_writer.h"

namespace rmacheck {
namespace {

constexpr Handle kWindow = kFirstUserHandle;
constexpr Handle kFirstFreeHandle = kWindow + 1;
constexpr std::int64_t kWord = 8;
constexpr std::int64_t kBuffer = 1 << 20;
constexpr std::int64_t kMemory = 1 << 30;
constexpr Rank kGroup = 16;
constexpr std::int64_t kPutsPerEpoch = 64;

const Handle kLong = *FindBasicType("long");

// All ranks take their steps at the same times, the lowest rank first.
class Program {
 public:
  Program(RankWriter& writer, Rank rank, Rank ranks, std::int64_t events, bool races)
      : writer_(writer), rank_(rank), ranks_(ranks), events_(events), races_(races) {}

  // Neighbours exchange a word, and all ranks meet after each `sweeps_between_barriers`, if ever.
  void Halo(std::int64_t sweeps_between_barriers) {
    const auto neighbours = std::make_shared<Details>(Details{.group = {Next(-1), Next(1)}});
    Open(2);
    for (std::int64_t sweeps = events_ / 6, sweep = 1; sweep <= sweeps; ++sweep) {
      Call({.op = Op::kWinPost, .object = kWindow, .details = neighbours});
      Call({.op = Op::kWinStart, .object = kWindow, .details = neighbours});
      Put(Next(1), 0);
      Put(Next(-1), Races(sweep, sweeps) ? 0 : 1);
      Sync(Op::kWinComplete);
      Sync(Op::kWinWait);
      if (sweeps_between_barriers > 0 && sweep % sweeps_between_barriers == 0) Barrier();
    }
  }

  void Aggregation() {
    Open(ranks_);
    for (std::int64_t rounds = events_ / 4, round = 1; round <= rounds; ++round) {
      Sync(Op::kWinLock);
      Put(0, Races(round, rounds) ? 0 : rank_);
      Sync(Op::kWinUnlock);
      Barrier();
    }
  }

  // Each rank adds one to a word of its group's first rank, or else of each rank in turn.
  void Atomics(bool in_groups) {
    Open(2);
    Sync(Op::kWinLockAll);
    for (std::int64_t rounds = events_ / 2, round = 0; round < rounds; ++round) {
      const std::int64_t target = in_groups ? rank_ / kGroup * kGroup : Next(round * 7919);
      Event add = Operation(Op::kFetchAndOp, target, 0);
      add.flags = flag::kHasValue | flag::kHasFetched;
      add.reduction = static_cast<std::int64_t>(Reduction::kSum);
      add.result_address = kBuffer + kWord;
      add.result_count = add.value = 1;
      add.result_type = kLong;
      add.fetched = in_groups ? round * kGroup + rank_ % kGroup : round;
      add.entered = Now();
      Call(add);
      if (Races(round + 1, rounds)) Put(target, 0);
      // Each operation is over before the next rank's begins.
      Call({.op = Op::kWinFlush, .returned = add.entered + 1, .object = kWindow, .peer = target});
      time_ += 2 * ranks_;
    }
    Sync(Op::kWinUnlockAll);
  }

  void Fences() {
    Open(kPutsPerEpoch);
    Sync(Op::kWinFence);
    for (std::int64_t epochs = events_ / (kPutsPerEpoch + 1), epoch = 1; epoch <= epochs; ++epoch) {
      for (std::int64_t put = 0; put < kPutsPerEpoch; ++put)
        Put(Next(1), Races(epoch, epochs) ? 0 : (put * 37 + epoch) % kPutsPerEpoch);
      Sync(Op::kWinFence);
    }
  }

  // No word is written twice, and none can be forgotten before the end.
  void OneEpoch() {
    Open(events_);
    Sync(Op::kWinFence);
    for (std::int64_t put = 0; put < events_; ++put)
      Put(Next(1), Races(put + 1, events_) ? 0 : put);
    Sync(Op::kWinFence);
  }

  void Regions() {
    const std::int64_t count = events_ / 3;
    const auto place = [](std::int64_t region) { return kMemory + 2 * kWord * region; };
    Call({.op = Op::kWinCreateDynamic, .object = kCommWorld, .created = kWindow});
    for (std::int64_t region = 0; region < count; ++region)
      Call({.op = Op::kWinAttach, .object = kWindow, .address = place(region), .size = kWord});
    Barrier();
    Sync(Op::kWinLockAll);
    for (std::int64_t region = 0; region < count; ++region)
      Put(Next(1), place(Races(region + 1, count) ? 0 : region));
    Sync(Op::kWinUnlockAll);
    Barrier();
    for (std::int64_t region = 0; region < count; ++region)
      Call({.op = Op::kWinDetach, .object = kWindow, .address = place(region)});
  }

  void Requests() {
    const std::int64_t count = events_ / 2;
    Open(count);
    Sync(Op::kWinLockAll);
    for (std::int64_t request = 0; request < count; ++request) {
      Event put = Operation(Op::kPut, Next(1), Races(request + 1, count) ? 0 : request);
      put.form = Form::kRequest;
      put.created = kFirstFreeHandle + request;
      Call(put);
    }
    for (std::int64_t request = 0; request < count; ++request)
      Call({.op = Op::kWait, .object = kFirstFreeHandle + request});
    Sync(Op::kWinUnlockAll);
  }

  // Each rank writes one column of `events_` rows.
  void Columns() {
    Open(events_ * ranks_);
    const Handle column = kFirstFreeHandle;
    Call({.op = Op::kTypeVector,
          .created = column,
          .count = events_,
          .type = kLong,
          .block_length = 1,
          .stride = ranks_});
    Call({.op = Op::kTypeCommit, .object = column});
    Sync(Op::kWinFence);
    Event put = Operation(Op::kPut, 0, Races(1, 1) ? 0 : rank_);
    put.address = kMemory << 10;
    put.type = put.target_type = column;
    Call(put);
    Sync(Op::kWinFence);
    Call({.op = Op::kTypeFree, .object = column});
  }

  void Run(const std::function<void(Program&)>& body) {
    Call({.op = Op::kInit});
    body(*this);
    Sync(Op::kWinFree);
    Call({.op = Op::kFinalize});
  }

 private:
  [[nodiscard]] std::int64_t Next(std::int64_t distance) const {
    return (rank_ + ranks_ + distance) % ranks_;
  }
  [[nodiscard]] bool Races(std::int64_t round, std::int64_t rounds) const {
    return races_ && rank_ == 1 && round == rounds;
  }
  [[nodiscard]] std::int64_t Now() const { return time_ + 2 * rank_; }

  void Call(Event event) {
    const auto [site, is_new] = sites_.try_emplace(event.op);
    if (is_new) {
      const RawFrame frame{"generated", static_cast<std::uint64_t>(event.op)};
      site->second = writer_.DefineSite({&frame, 1});
    }
    event.site = site->second;
    if (FamilyOf(event.op) != Family::kOneSided && event.returned == 0) {
      time_ += 2 * ranks_;
      event.returned = Now();
      time_ += 2 * ranks_;
    }
    writer_.Call(event);
    writer_.Returned();
  }

  void Open(std::int64_t words) {
    Call({.op = Op::kWinCreate,
          .object = kCommWorld,
          .created = kWindow,
          .address = kMemory,
          .size = words * kWord,
          .unit = kWord});
  }
  void Sync(Op op) { Call({.op = op, .object = kWindow}); }
  void Barrier() { Call({.op = Op::kBarrier, .object = kCommWorld}); }
  void Put(std::int64_t target, std::int64_t place) { Call(Operation(Op::kPut, target, place)); }

  static Event Operation(Op op, std::int64_t target, std::int64_t place) {
    return {.op = op,
            .object = kWindow,
            .peer = target,
            .address = kBuffer,
            .count = 1,
            .type = kLong,
            .offset = place,
            .target_count = 1,
            .target_type = kLong};
  }

  RankWriter& writer_;
  const Rank rank_;
  const Rank ranks_;
  const std::int64_t events_;  // of this rank
  const bool races_;
  std::int64_t time_ = 1;
  std::map<Op, SiteId> sites_;
};

const std::map<std::string, std::function<void(Program&)>> kPatterns = {
    {"halo", [](Program& program) { program.Halo(0); }},
    {"halo-with-barriers", [](Program& program) { program.Halo(10); }},
    {"aggregation", &Program::Aggregation},
    {"group-atomics", [](Program& program) { program.Atomics(true); }},
    {"all-to-all-atomics", [](Program& program) { program.Atomics(false); }},
    {"fences", &Program::Fences},
    {"one-epoch", &Program::OneEpoch},
    {"regions", &Program::Regions},
    {"requests", &Program::Requests},
    {"columns", &Program::Columns}};

void Generate(const std::vector<std::string>& words) {
  const std::string& folder = words.at(0);
  const Rank ranks = std::stoi(words.at(2));
  std::filesystem::create_directory(folder);
  for (Rank rank = 0; rank < ranks; ++rank) {
    std::string error;
    const auto writer = RankWriter::Create(folder, {rank, ranks, "generated"}, error);
    if (!writer) throw InputError(error);
    Program(*writer, rank, ranks, std::stoll(words.at(3)) / ranks, words.size() > 4)
        .Run(kPatterns.at(words.at(1)));
    writer->Close();
  }
  WriteManifest(folder, {.command = words[1]});
}

}  // namespace
}  // namespace rmacheck

int main(int argc, char** argv) {
  try {
    rmacheck::Generate({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "generate: " << error.what()
              << "\nUsage: generate FOLDER PATTERN RANKS EVENTS [race]\n";
    return 2;
  }
}
