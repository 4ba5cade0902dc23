#include "cli/checking/team.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <thread>

#include "cli/recording/recording.h"
#include "launch/preload.h"
#include "traces/launchers.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

using player::AddressOf;
using player::Word;

constexpr auto kBetweenSignsOfLife = std::chrono::seconds(2);
// Not every launcher ends a job that has lost a process.
constexpr double kLongestSilenceSeconds = 60;
// A blocking call would spin, and take the core from a process that still works.
constexpr auto kBetweenPolls = std::chrono::milliseconds(1);
// Over TCP, MPICH 4.0 hangs in MPI_Finalize unless all its processes come to it idle.
constexpr auto kBeforeFinalize = std::chrono::milliseconds(100);

player::Library Load(const std::string& library) {
  try {
    const auto player = FindCompanion(OwnExecutable(), "launch/player", "rmacheck-player");
    return {{.library = library}, player.parent_path()};
  } catch (const std::runtime_error& error) {
    throw InputError(std::string("--distributed: ") + error.what());
  }
}

}  // namespace

Team::Team(const std::string& library) : mpi_(Load(library)), world_(mpi_["MPI_COMM_WORLD"]) {
  int level = 0;
  Call("MPI_Init_thread", {0, 0, mpi_["MPI_THREAD_FUNNELED"], AddressOf(&level)});
  Call("MPI_Comm_set_errhandler", {world_, mpi_["MPI_ERRORS_RETURN"]});
  Call("MPI_Comm_rank", {world_, AddressOf(&member_)});
  Call("MPI_Comm_size", {world_, AddressOf(&size_)});
  RequireWholeJob();
}

// Under another library's launcher, each process takes itself for a job of one.
void Team::RequireWholeJob() const {
  const std::optional<LaunchedRank> launched = FindLaunchedRank(environ);
  if (size_ > 1 || !launched || launched->ranks == 1) return;
  throw InputError(fmt::format(
      "--distributed: {} processes were launched, but the MPI library sees one; name the "
      "launcher's library with --library",
      launched->ranks));
}

void Team::Call(const std::string& function, std::initializer_list<Word> arguments) {
  if (const int code = mpi_.Call(function, arguments); code != 0) {
    throw InputError(
        fmt::format("--distributed: {} failed in process {} with error {}, so there is no verdict",
                    function, member_, code));
  }
}

void Team::Send(const void* bytes, std::size_t size) {
  Call("MPI_Send", {AddressOf(bytes), static_cast<Word>(size), mpi_["MPI_BYTE"], 0, 0, world_});
}

bool Team::Await(Word& request, const Deadline& deadline) {
  for (int done = 0; !deadline.Passed(); std::this_thread::sleep_for(kBetweenPolls)) {
    Call("MPI_Test", {AddressOf(&request), AddressOf(&done), mpi_["MPI_STATUS_IGNORE"]});
    if (done != 0) return true;
  }
  return false;
}

void Team::Leave() {
  Word request = 0;
  Call("MPI_Ibarrier", {world_, AddressOf(&request)});
  Await(request, {});
  std::this_thread::sleep_for(kBeforeFinalize);
  Call("MPI_Finalize", {});
}

void Team::Receive(int from, void* bytes, std::size_t size) {
  Word request = 0;
  Call("MPI_Irecv", {AddressOf(bytes), static_cast<Word>(size), mpi_["MPI_BYTE"], from, 0, world_,
                     AddressOf(&request)});
  if (Await(request, Deadline(kLongestSilenceSeconds))) return;
  throw InputError(
      fmt::format("--distributed: process {} has been silent for {} s, so there is no verdict",
                  from, kLongestSilenceSeconds));
}

bool Team::Start(bool has_work) {
  char word = has_work ? 1 : 0;
  Call("MPI_Bcast", {AddressOf(&word), 1, mpi_["MPI_BYTE"], 0, world_});
  if (word == 0) Leave();
  return word != 0;
}

// An answer follows its size, and a size of -1 is a sign of life.
void Team::Answer(std::future<std::string> answer) {
  std::int64_t size = -1;
  while (answer.wait_for(kBetweenSignsOfLife) == std::future_status::timeout)
    Send(&size, sizeof size);
  const std::string bytes = answer.get();
  size = std::ssize(bytes);
  Send(&size, sizeof size);
  Send(bytes.data(), bytes.size());
  Leave();
}

std::vector<std::string> Team::Collect() {
  std::vector<std::string> answers;
  for (int from = 1; from < size_; ++from) {
    std::int64_t size = -1;
    while (size < 0) Receive(from, &size, sizeof size);
    std::string& answer = answers.emplace_back(size, '\0');
    Receive(from, answer.data(), answer.size());
  }
  Leave();
  return answers;
}

}  // namespace rmacheck
