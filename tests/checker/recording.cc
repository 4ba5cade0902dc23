#include "tests/checker/recording.h"

#include <fmt/core.h>

#include <algorithm>

#include "tests/checker/world.h"

namespace rmacheck::oracle {
namespace {

constexpr int kBase = 0x1000;

// clang-format off
constexpr const char* kVerbs[] = {
    "put", "get", "accumulate", "fetch_and_op", "compare_and_swap",
    "win_lock", "win_lock_all", "win_unlock", "win_unlock_all", "win_flush", "win_flush_all",
    "win_flush_local", "win_flush_local_all", "win_sync",
    "win_post", "win_start", "win_complete", "win_wait",
    "send", "ssend", "recv",
    "win_fence", "barrier", "bcast", "bcast", "reduce", "allreduce", "scan", "win_free"};
// clang-format on
constexpr const char* kOperators[] = {"replace", "no_op", "sum", "bor"};

std::string OrAny(int number) { return number == kAnyone ? "any" : std::to_string(number); }

std::string Buffer(const Call& call) {
  if (call.buffer == kFreshBuffer) return "";
  return fmt::format(" {}addr={:#x}", call.fetches() && call.atomic() ? "result_" : "",
                     kBase + 4 * call.buffer);
}

std::string OperationKeys(const Call& call, std::uint64_t fetched) {
  std::string keys = fmt::format(" win=w target={} disp={} type=int", call.peer, call.word);
  if (call.count != 1) keys += fmt::format(" count={}", call.count);
  if (call.verb == Verb::kCompareAndSwap) {
    keys += fmt::format(" compare={}", call.compare);
  } else if (call.atomic()) {
    keys += fmt::format(" op={}", kOperators[static_cast<int>(call.op)]);
  }
  if (call.writes()) keys += fmt::format(" value={}", call.value);
  if (call.fetches()) keys += fmt::format(" fetched={}", fetched);
  return keys + Buffer(call);
}

std::string ReceiveKeys(const Call& call, const Call& send) {
  std::string keys = fmt::format(" source={} tag={} type=int", OrAny(call.peer), OrAny(call.tag));
  if (call.peer == kAnyone || call.tag == kAnyone) {
    keys += fmt::format(" from={} got_tag={} payload={}", send.rank, send.tag, send.value);
  }
  return keys + Buffer(call) + (call.status_ignored ? " status_ignored" : "");
}

std::string GroupKeys(const Call& call) {
  std::string keys = " win=w group=";
  for (int rank = 0; rank < kMostRanks; ++rank) {
    if ((call.group >> rank & 1) != 0) keys += fmt::format("{},", rank);
  }
  keys.pop_back();
  return keys;
}

std::string Keys(const Program& program, const Recording& recording, CallId id) {
  const Call& call = program.calls[id];
  if (call.one_sided()) return OperationKeys(call, recording.fetched[id]);
  const bool root = call.rank == call.peer;
  switch (call.verb) {
    case Verb::kLock:
    case Verb::kUnlock:
    case Verb::kFlush:
    case Verb::kFlushLocal:
      return fmt::format(" win=w target={}{}", call.peer, call.exclusive ? " exclusive" : "");
    case Verb::kPost:
    case Verb::kStart:
      return GroupKeys(call);
    case Verb::kSend:
    case Verb::kSsend:
      return fmt::format(" dest={} tag={} type=int payload={}{}", call.peer, call.tag, call.value,
                         Buffer(call));
    case Verb::kRecv:
      return ReceiveKeys(call, program.calls[recording.sender[id]]);
    case Verb::kBarrier:
      return "";
    case Verb::kBcast:
      return fmt::format(" root={} {}type=int", call.peer, root ? "" : "recv_");
    case Verb::kEmptyBcast:
      return fmt::format(" root={} {}count=0", call.peer, root ? "" : "recv_");
    case Verb::kReduce:
      return fmt::format(" root={} type=int{}", call.peer, root ? " recv_type=int" : "");
    case Verb::kAllreduce:
    case Verb::kScan:
      return " type=int recv_type=int";
    default:
      return fmt::format(" win=w{}{}", call.no_precede ? " noprecede" : "",
                         call.no_succeed ? " nosucceed" : "");
  }
}

}  // namespace

std::optional<Recording> Record(const Program& program, Dice& dice) {
  if (program.calls.size() > kMostCalls) return std::nullopt;
  const Outline outline(program);
  const World world(program, outline, false);
  Recording recording{.fetched = std::vector<std::uint64_t>(program.calls.size()),
                      .sender = std::vector<CallId>(program.calls.size(), kNoCall)};
  // Mostly in the order written, since a uniform choice seldom lets a hand-over succeed.
  const int disorder = dice.OneOf({0, 0, 10, 10, 20, 30, 60, 100});
  State state;
  for (auto steps = world.Steps(state); !steps.empty(); steps = world.Steps(state)) {
    const Step step = dice.Percent(disorder) ? steps[dice.Below(std::ssize(steps))]
                                             : std::ranges::min(steps, {}, &Step::call);
    if (step.kind == Step::Kind::kReturn) recording.returns.push_back(step.call);
    if (step.kind == Step::Kind::kMatch) recording.sender[step.call] = step.send;
    if (step.kind == Step::Kind::kLand)
      recording.fetched[step.call] = world.Fetch(state, step.call);
    state = world.After(state, step);
    for (const auto& [a, b] : world.Races(state)) {
      recording.corrupted |= program.calls[a].writes() && program.calls[b].writes();
    }
  }
  if (recording.returns.size() < program.calls.size()) return std::nullopt;
  return recording;
}

std::string ToText(const Program& program, const Recording& recording, bool timed, bool watched) {
  std::string text = fmt::format(
      "rmacheck-trace 1\nranks {}\n{}*: init\n*: win_create new=w addr={:#x} size={} unit=4\n"
      "*: barrier\n0: win_lock_all win=w{}\n",
      program.ranks, watched ? "instrumented\n" : "", kBase, 4 * kWords, watched ? " watched" : "");
  for (int rank = 0; rank < program.ranks; ++rank) {
    text += fmt::format("0: put win=w target={} count=2 type=int value=0\n", rank);
  }
  text += "0: win_unlock_all win=w\n*: barrier\n";
  std::array<int, kMostRanks> last_returned{};
  int now = 0;
  for (const CallId id : recording.returns) {
    const Call& call = program.calls[id];
    now += 10;
    const int entered = std::exchange(last_returned[call.rank], now) + 1;
    const std::string times =
        fmt::format(" entered={} returned={}", call.one_sided() ? now - 1 : entered, now);
    const bool may_read =
        call.verb == Verb::kLock || call.verb == Verb::kLockAll || call.verb == Verb::kSync;
    text += fmt::format("{}: {}{}{}{} at=p.c:{}\n", call.rank, kVerbs[static_cast<int>(call.verb)],
                        Keys(program, recording, id), watched && may_read ? " watched" : "",
                        timed ? times : "", id + 1);
  }
  return text + "*: finalize\n";
}

}  // namespace rmacheck::oracle
