// The entry point for a program that has an OpenSHMEM library and no MPI.
#include "recorder/process/observer.h"
#include "recorder/process/start.h"

namespace rmacheck::recorder {

const Observer* rmacheck_start_observer() {
  const auto call = [](Invocation& invocation) {
    RunUnrecorded("it has loaded MPI after OpenSHMEM; link it to both");
    return invocation.Forward();
  };
  return StartObserver(call, nullptr);
}

}  // namespace rmacheck::recorder
