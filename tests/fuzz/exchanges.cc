// What rmacheck's own processes tell each other. Each input goes to every reader.
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "checker/systems/program/drivers/journal.h"
#include "launch/endings.h"
#include "launch/player/journal.h"
#include "launch/player/script.h"
#include "recorder/protocol/message.h"
#include "tests/fuzz/readers.h"
#include "tests/traces/support.h"
#include "traces/binary/bytes.h"

namespace rmacheck::fuzz {
namespace {

constexpr std::size_t kSocketBuffer = 1 << 16;

// The end from which comes what `send` has put into the other.
template <typename Send>
Descriptor Sent(Send send) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) throw std::runtime_error("no sockets");
  send(Descriptor(ends[0]).get());
  return Descriptor(ends[1]);
}

template <typename Send>
std::string BytesSent(Send send) {
  std::string bytes(kSocketBuffer, '\0');
  bytes.resize(read(Sent(send).get(), bytes.data(), bytes.size()));
  return bytes;
}

bool ReadMessage(const std::string& bytes) {
  const Descriptor socket =
      Sent([&](int end) { send(end, bytes.data(), std::min(bytes.size(), kSocketBuffer), 0); });
  return steering::Receive(socket.get()).has_value();
}

bool ReadScript(const std::string& bytes) {
  try {
    player::DecodeScript(bytes);
  } catch (const binary::Damage&) {
    return false;
  }
  return true;
}

bool ReadSearch(const std::string& bytes) {
  const TraceFolder folder;
  WriteFile(folder.path() / "search", bytes);
  steering::Loops loops;
  steering::Agenda agenda({});
  try {
    steering::Journal(folder.path() / "search", "")
        .Read(loops, [&](steering::Journal::Entry entry) { agenda.Add(std::move(entry.course)); });
  } catch (const InputError&) {
    return false;
  }
  return agenda.Take().has_value() && agenda.has_begun();
}

bool ReadExchange(const std::string& bytes) {
  const bool read[] = {ReadMessage(bytes), ReadScript(bytes), ReadSearch(bytes),
                       !player::ParseJournal(bytes).empty(),
                       FindDeath({{"0", bytes}}, 1, false, [](const RawFrame& raw) {
                         return std::vector<Frame>{{.module = raw.module}};
                       }).has_value()};
  return std::ranges::count(read, true) > 0;
}

std::string Search() {
  const TraceFolder folder;
  steering::Journal journal(folder.path() / "search", "");
  const steering::ChoicePoint turn{.calls = {{}}, .moves = {{.actor = 0}, {.actor = 1}}};
  journal.Append(
      {{.record = steering::RunRecord{.turns = {turn, turn}, .wants = {{0, {1}}, {1, {1}}}}}}, {},
      {});
  journal.Append({{.record = steering::RunRecord{.planned = {1}, .turns = {turn}}}, turn.moves}, {},
                 {});
  journal.Flush();
  return ReadFile(folder.path() / "search");
}

Inputs Exchanges() {
  using Kind = player::Argument::Kind;
  const player::Step step{.function = "MPI_Put",
                          .arguments = {{Kind::kArray, 0, "int", {{Kind::kInteger, 7}}}}};
  Event event = NumberedPut(1);
  event.details = std::make_shared<Details>(Details{.hints = {{"cb_nodes", "2"}}});
  const steering::Message call{.kind = steering::Kind::kCall,
                               .event = event,
                               .numbers = {1, 2},
                               .arrivals = {{1, 2, 3}},
                               .frames = {{"app", 16}},
                               .text = "text"};
  return {BytesSent([&](int end) { steering::Send(end, call); }),
          BytesSent([](int end) { steering::Send(end, steering::Farewell{.frame_count = 1}); }),
          BytesSent([](int end) { player::Append(end, player::Entry::Kind::kSaw, 4, "data"); }),
          player::Encode({.environment = {{"NAME", "value"}},
                          .routines = {{.variables = {{"win", "MPI_Win"}}, .steps = {step}}}}),
          Search(),
          "E 1000 1 1 11\nM assertion\nF 16 app\n"};
}

}  // namespace

const Reader kExchanges = {"exchanges", ReadExchange, Exchanges};

}  // namespace rmacheck::fuzz
