#include "models/interpreter/model_state.h"

namespace rmacheck::model {

constexpr std::int64_t kWorkBetweenReadings = 1 << 20;

Context::Context(const Program& program, Assumptions assumptions, bool partial_order)
    : program(program),
      assumptions(std::move(assumptions)),
      partial_order(partial_order),
      thorough(!partial_order),
      reached(program.code.size()),
      work_before_reading(kWorkBetweenReadings),
      spins(program.info.actors() + 1) {}

void Context::ReadClock() {
  work_before_reading = kWorkBetweenReadings;
  if (out_of_time && out_of_time()) throw Overrun();
}

}  // namespace rmacheck::model
