#include "models/interpreter/assumptions.h"

#include <algorithm>
#include <bit>

namespace rmacheck::model {
namespace {

constexpr std::uint32_t kDirect = use::kOwnLoad | use::kOwnStore | use::kPeerLoad | use::kPeerStore;
constexpr std::uint32_t kOwn =
    use::kOwnLoad | use::kOwnStore | use::kOwnSource | use::kOwnDestination;
constexpr std::uint32_t kUpdates =
    ~(use::Update(Reduction::kNone) - 1) & ~use::Update(Reduction::kNoOp);
constexpr std::uint32_t kAtomics = kUpdates | use::Update(Reduction::kNoOp) | use::kFetch;
constexpr std::uint32_t kWrites =
    use::kOwnStore | use::kPeerStore | use::kOwnDestination | use::kOtherWrite | kUpdates;
constexpr std::uint32_t kSwaps = use::Update(Reduction::kNone) | use::Update(Reduction::kReplace);

}  // namespace

Assumptions::Assumptions(const Program& program, Reductions reductions)
    : symmetry(program, reductions.symmetry && program.operations.empty()),
      program_(&program),
      reductions_(reductions),
      asserts_no_store_(std::ranges::any_of(
          program.calls, [](const CallSite& call) { return (call.flags & flag::kNoStore) != 0; })),
      variables_(program.variables.size()),
      epochs_(program.windows.size(), reductions.partial_order ? 0 : ~0U),
      threads_synchronise_(!reductions.partial_order) {
  for (const Instruction& instruction : program.code) {
    const bool may_be_eager =
        reductions.eager_atomics && reductions.partial_order && !program.OrdersSomeWrites() &&
        !program.orders_bytes &&
        (instruction.code == Code::kCall ? program.info.threads.empty() : !program.properties);
    calls_.push_back(may_be_eager ? 0 : kRaces);
  }
  for (int variable = 0; variable < std::ssize(variables_); ++variable) {
    variables_[variable].treatment = TreatmentOf(variable);
  }
}

Treatment Assumptions::TreatmentOf(int variable) const {
  const Usage& usage = variables_[variable];
  const auto has = [&](std::uint32_t any_of) { return (usage.uses & any_of) != 0; };
  const std::uint32_t uses = usage.uses & ~(use::kSeenByOthers | use::kPoll | use::kRounding |
                                            use::kRacyRead | use::kProperty);
  const bool is_polled =
      has(use::kPoll) &&
      has(program_->variables[variable].shared ? kWrites : use::kOtherWrite | kUpdates);
  const bool torn = has(use::kRacyRead | use::kProperty) || (is_polled && program_->orders_bytes);
  // A crash may lose a put, and an ordered one has to wait for the atomics before it.
  const bool polled = is_polled || torn ||
                      (has(use::kOtherWrite) &&
                       (program_->can_crash || (program_->OrdersSomeWrites() && has(kUpdates))));
  const auto only = [&](std::uint32_t allowed) { return (uses & ~allowed) == 0; };
  const std::uint32_t updates = uses & kUpdates;
  if (!reductions_.partial_order) {
    const bool tolerated = only(kAtomics) && reductions_.ignore_mixed_atomics &&
                           std::popcount(updates) > 1 && std::popcount(updates & ~kSwaps) <= 1;
    return {tolerated ? Tracking::kNone : Tracking::kFull,
            true,
            false,
            true,
            polled,
            torn,
            has(use::kProperty)};
  }
  Treatment treatment{
      .written = (uses & kWrites) != 0 && program_->variables[variable].storage == Storage::kGlobal,
      .commutes = std::popcount(updates) <= 1 && !polled && !program_->can_crash &&
                  (usage.uses & (kSwaps | use::kFetch | use::kRounding)) == 0,
      .outlives_owner = (usage.uses & use::kSeenByOthers) != 0,
      .polled = polled,
      .torn = torn,
      .in_property = has(use::kProperty)};
  const bool compatible =
      !program_->casts_pointers &&
      std::popcount(reductions_.ignore_mixed_atomics ? updates & ~kSwaps : updates) <= 1;
  const bool harmless = (uses & kWrites) == 0 || only(use::kOwnLoad | use::kOwnStore) ||
                        (only(kDirect) && usage.guards != 0) || (only(kAtomics) && compatible);
  if (!harmless || (asserts_no_store_ && program_->variables[variable].window >= 0)) {
    treatment.tracking = only(kOwn) ? Tracking::kWhileOpen : Tracking::kFull;
  }
  return treatment;
}

void Assumptions::Widen(int variable, std::uint32_t uses, std::int64_t guards) {
  Usage& usage = variables_[variable];
  usage.uses |= uses;
  usage.guards &= guards;
  widened_ = true;
  const Treatment treatment = TreatmentOf(variable);
  refuted_ |= treatment != usage.treatment;
  usage.treatment = treatment;
}

bool Assumptions::HasUncheckedMix(int variable) const {
  const Usage& usage = variables_[variable];
  return usage.treatment.tracking == Tracking::kNone && std::popcount(usage.uses & kUpdates) > 1;
}

bool Assumptions::EpochsCanClash(int window) const {
  const std::uint32_t kinds = epochs_[window];
  const auto has = [&](std::uint32_t any_of) { return (kinds & any_of) != 0; };
  return (has(epoch::kExposure) && has(epoch::kShared | epoch::kExclusive)) ||
         (has(epoch::kNoCheck) && has(epoch::kExclusive));
}

void Assumptions::NoteEpoch(int window, std::uint32_t kinds) {
  if ((kinds & ~epochs_[window]) == 0) return;
  const std::pair before(contended(window), EpochsCanClash(window));
  epochs_[window] |= kinds;
  widened_ = true;
  if (before != std::pair(contended(window), EpochsCanClash(window))) throw Restart();
}

void Assumptions::NoteThreadsSynchronise() {
  if (!std::exchange(threads_synchronise_, true)) throw Restart();
}

void Assumptions::Weaken(Label call, std::uint8_t fact) {
  calls_[call] |= fact;
  widened_ = true;
  throw Restart();
}

void Assumptions::Merge(const Assumptions& other) {
  symmetry.Merge(other.symmetry);
  for (int variable = 0; variable < std::ssize(variables_); ++variable) {
    NoteUse(variable, other.variables_[variable].uses, other.variables_[variable].guards);
  }
  for (std::size_t window = 0; window < epochs_.size(); ++window)
    epochs_[window] |= other.epochs_[window];
  for (std::size_t call = 0; call < calls_.size(); ++call) calls_[call] |= other.calls_[call];
  threads_synchronise_ |= other.threads_synchronise_;
}

}  // namespace rmacheck::model
