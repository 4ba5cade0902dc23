#include "mpilib/mpi/call.h"

#include <unistd.h>
#include <cstdio>
#include <string_view>

#include "mpilib/ranks/library.h"

namespace rmacheck::mpilib {

constinit World* world = nullptr;

namespace {

// It is searched once for each function that the program calls.
std::vector<Function>& AllFunctions() {
  static std::vector<Function> functions;
  return functions;
}

void Prepare() {
  world = new World;
  shmem::Prepare();
}

const Function* FindFunction(const char* name) {
  for (const Function& function : AllFunctions()) {
    if (std::string_view(name) == function.name) return &function;
  }
  // The first call ends the job, so one will do.
  static Function lacking{.serve = [](Call& call) { Lack(call.function.name); }, .any_time = true};
  lacking.name = name;
  return &lacking;
}

Word Enter(const Function& function, const Word* arguments) {
  const InsideLibrary inside;
  Call call{world->processes[this_rank], function, arguments};
  int code = MPI_ERR_OTHER;
  try {
    Require(function.any_time || (call.self.initialized && !call.self.finalized), MPI_ERR_OTHER);
    function.serve(call);
    return call.result;
  } catch (const Error& error) {
    code = error.code;
  } catch (const std::bad_alloc&) {
    code = MPI_ERR_NO_MEM;
  } catch (const std::invalid_argument&) {
    code = MPI_ERR_ARG;
  } catch (const std::overflow_error&) {
    code = MPI_ERR_ARG;
  }
  // Not while catching, as coroutines share the list of caught exceptions.
  Raise(call, code);
  return code;
}

}  // namespace

World::World()
    : rules(job->scheduler.ranks(), [](std::size_t count) { return job->scheduler.Pick(count); }),
      processes(job->scheduler.ranks()) {
  for (Rank rank = 0; rank < std::ssize(processes); ++rank) {
    processes[rank].rank = rank;
    processes[rank].file_handler = MPI_ERRORS_RETURN;
  }
  PredefineTypes(predefined);
  PredefineOperators(predefined);
  PredefineErrorHandlers(predefined);
  PredefineCommunicators(*this);
  job->scheduler.at_end_of_round.push_back(LandSomeOperations);
}

void Lack(const std::string& what) {
  constexpr int kInconclusive = 3;
  const std::string reason =
      "rmacheck's own MPI lacks " + what + "; run the program under its launcher instead";
  if (rmacheck_simulator.complain != nullptr) rmacheck_simulator.complain(reason.c_str());
  dprintf(STDERR_FILENO, "rmacheck: %s\n", reason.c_str());
  EndRank(kInconclusive);
}

Count Output::Get() const {
  Require(values_ != nullptr);
  return wide_ ? *static_cast<Count*>(values_) : *static_cast<int*>(values_);
}

void Output::Set(Count value, Count position) const {
  Require(values_ != nullptr);
  if (wide_) {
    static_cast<Count*>(values_)[position] = value;
  } else {
    static_cast<int*>(values_)[position] =
        std::in_range<int>(value) ? static_cast<int>(value) : MPI_UNDEFINED;
  }
}

Functions::Functions(std::initializer_list<Function> functions) {
  for (const Function& function : functions) {
    if (function.serve != nullptr) AllFunctions().push_back(function);
  }
}

const Library* rmacheck_open_library() {
  static constexpr Library kLibrary = LibraryWith(
      [](const Program* program) { StartRanks(program, Prepare); }, FindFunction, Enter);
  return &kLibrary;
}

}  // namespace rmacheck::mpilib
