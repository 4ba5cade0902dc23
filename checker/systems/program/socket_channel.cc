#include "checker/systems/program/socket_channel.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "checker/deadline.h"
#include "recorder/preload/interface.h"

#include "traces/trace.h"

namespace rmacheck::steering {
namespace {

constexpr int kSilenceMilliseconds = 20'000;
constexpr int kLingerMilliseconds = 100;

std::filesystem::path MakePrivateFolder() {
  for (const char* place : {static_cast<const char*>(std::getenv("TMPDIR")), "/tmp"}) {
    if (place == nullptr || place[0] != '/') continue;
    std::string folder = std::string(place) + "/rmacheck-XXXXXX";
    const bool fits = folder.size() + sizeof "/socket" <= sizeof sockaddr_un::sun_path;
    if (fits && mkdtemp(folder.data()) != nullptr) return folder;
  }
  throw InputError("cannot create a folder for the steering channel: set TMPDIR to a short path");
}

ucred PeerOf(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

}  // namespace

SocketChannel::SocketChannel()
    : folder_(MakePrivateFolder()), listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path().copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
      listen(listener_.get(), SOMAXCONN) == 0)
    return;
  const std::string cause = std::strerror(errno);
  rmdir(folder_.c_str());
  throw InputError(path() + ": cannot open the steering channel: " + cause);
}

SocketChannel::~SocketChannel() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void SocketChannel::Gather(int job_end) {
  job_end_ = job_end;
  while (lines_.empty() || !std::ranges::all_of(lines_, &std::optional<Line>::has_value)) {
    if (broken_) throw Disconnected();
    // MPI_Init returns to all ranks at about the same time.
    if (Pump(lines_.empty() ? -1 : kSilenceMilliseconds)) continue;
    failure_ = Unreached();
    broken_ = true;
  }
}

void SocketChannel::Accept() {
  Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (socket.get() < 0) {
    if (errno == EINTR || errno == ECONNABORTED) return;
    throw InputError(fmt::format("cannot take a rank's connection: {}", std::strerror(errno)));
  }
  int memory_file = -1;
  const std::optional<Message> hello = Receive(socket.get(), &memory_file);
  Descriptor memory(memory_file);
  if (!hello || hello->kind != Kind::kHello || hello->event.count > kMaxRanks) return;
  const Rank rank = hello->event.rank;
  if (lines_.empty()) lines_.resize(std::max<std::int64_t>(hello->event.count, 0));
  if (rank < 0 || rank >= ranks() || lines_[rank]) return;
  lines_[rank].emplace(Line{std::move(socket), std::move(memory), hello->text});
  lines_[rank]->latest.rank = rank;
  in_one_process_ |= hello->manner == Manner::kSharesProcess;
  threaded_ |= hello->manner == Manner::kThreaded;
  if (std::ranges::count(executables_, hello->text) == 0) executables_.push_back(hello->text);
}

void SocketChannel::NoteFarewell(Rank rank, Message farewell) {
  const Line& line = *lines_[rank];
  const auto ending = static_cast<recorder::Ending>(farewell.id);
  const auto number = static_cast<int>(farewell.event.exit_code);
  const bool returns = ending == recorder::Ending::kExit && number == 0;
  if (failure_ || (returns && line.finalizing)) return;
  for (RawFrame& frame : farewell.frames) {
    if (frame.module.empty()) frame.module = line.executable;
  }
  failure_ = {.last_call = Locate(line.latest),
              .what = ending == recorder::Ending::kSignal
                          ? fmt::format("is killed by signal {} ({})", number, strsignal(number))
                      : ending == recorder::Ending::kAbort
                          ? fmt::format("calls MPI_Abort with code {}", number)
                      : returns ? "exits without MPI_Finalize"
                                : fmt::format("exits with status {}", number)};
  failure_->frames = std::move(farewell.frames);
}

void SocketChannel::Read(Rank rank) {
  Line& line = *lines_[rank];
  std::optional<Message> message = Receive(line.socket.get());
  if (!message) {
    line.socket.Close();
  } else if (message->kind == Kind::kSite) {
    const std::uint64_t hash = HashOfFrames(message->frames);
    line.sites[message->event.site] = {std::move(message->frames), hash};
    return;
  } else if (message->kind == Kind::kFarewell) {
    NoteFarewell(rank, std::move(*message));
  } else if (message->kind == Kind::kLost) {
    if (!failure_)
      failure_ = {.last_call = Locate(line.latest), .what = message->text, .gave_up = true};
  } else {
    message->event.rank = rank;
    if (message->kind == Kind::kCall) line.latest = message->event;
    line.finalizing |= message->event.op == Op::kFinalize;
    return line.inbox.push_back(std::move(*message));
  }
  broken_ = true;
}

bool SocketChannel::Pump(int milliseconds) {
  std::vector<pollfd> sources;
  sources.reserve(lines_.size() + 2);
  for (const std::optional<Line>& line : lines_)
    sources.push_back({.fd = line ? line->socket.get() : -1, .events = POLLIN});
  sources.push_back({.fd = listener_.get(), .events = POLLIN});
  sources.push_back({.fd = job_end_, .events = POLLIN});
  const int ready = poll(sources.data(), sources.size(), milliseconds);
  if (ready <= 0) return ready < 0;
  const Rank known = ranks();
  for (Rank rank = 0; rank < known; ++rank) {
    if (sources[rank].revents != 0) Read(rank);
  }
  if (sources[known].revents != 0) Accept();
  // Last words come first.
  if (ready == 1 && sources.back().revents != 0) broken_ = job_ended_ = true;
  return true;
}

Message SocketChannel::Next(Rank rank) {
  Line& line = *lines_[rank];
  for (bool told = false; line.inbox.empty() && !broken_;) {
    if (!Pump(kSilenceMilliseconds) && on_silence && !std::exchange(told, true))
      on_silence(Locate(line.latest));
  }
  if (broken_) throw Disconnected();
  Message message = std::move(line.inbox.front());
  line.inbox.pop_front();
  return message;
}

void SocketChannel::Tell(Rank rank, const Message& message) {
  if (!Send(lines_[rank]->socket.get(), message)) throw Disconnected();
}

bool SocketChannel::Linger(double seconds) {
  for (const Deadline deadline(seconds); !job_ended_ && !deadline.Passed();)
    Pump(kLingerMilliseconds);
  return job_ended_;
}

void SocketChannel::HangUp() {
  for (std::optional<Line>& line : lines_) {
    if (line) line->socket.Close();
  }
}

bool SocketChannel::debugged() const {
  return std::ranges::any_of(lines_, [](const std::optional<Line>& line) {
    if (!line || line->socket.get() < 0) return false;
    std::ifstream status(fmt::format("/proc/{}/status", PeerOf(line->socket.get()).pid));
    std::string word;
    while (status >> word && word != "TracerPid:") {
    }
    return status >> word && word != "0";
  });
}

RankCall SocketChannel::Locate(const Event& call) const {
  const auto& sites = lines_[call.rank]->sites;
  const auto site = sites.find(call.site);
  return {call.rank, call.op, call.form,
          site != sites.end() ? site->second.frames : std::vector<RawFrame>()};
}

std::uint64_t SocketChannel::HashOfSite(const Event& call) const {
  const auto& sites = lines_[call.rank]->sites;
  const auto site = sites.find(call.site);
  return site != sites.end() ? site->second.hash : 0;
}

std::uint64_t SocketChannel::HashOfMemory(Rank rank, ByteRange bytes) {
  if (!in_one_process_) return HashOfBytes(lines_[rank]->memory.get(), bytes.begin, bytes.end);
  return Order(rank, {.kind = Kind::kHashMemory, .numbers = {bytes.begin, bytes.end}});
}

}  // namespace rmacheck::steering
