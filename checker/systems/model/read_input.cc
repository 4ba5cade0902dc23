#include "checker/systems/model/read_input.h"

#include <fmt/core.h>
#include <map>

#include "checker/replay/scheduler.h"
#include "traces/basic_type.h"

namespace rmacheck::model {

constexpr std::int64_t kMostCalls = 4'000'000;

// Views and file pointers come from the simulator.
class InputReader final : sim::Observer, replay::Listener {
 public:
  InputReader(const Trace& trace, const std::string& name, Input& input)
      : name_(name), input_(input), machine_(trace.info()) {
    input.given_ = true;
    input.calls_.resize(trace.info().actors());
    replay::Scheduler(trace, machine_, *this, *this).Run();
    input.calls_.resize(trace.info().ranks);
  }

 private:
  bool Entering(const Event& event) override {
    if (machine_.state().calls == kMostCalls) {
      throw InputError(fmt::format("{}: a model reads at most {} calls", name_, kMostCalls));
    }
    input_.calls_[event.rank].push_back(event);
    const auto& live = machine_.state().ProcessOf(event.rank).handles.live;
    const auto file = live.find(event.object);
    const bool collective = event.op == Op::kFileWriteAll || event.op == Op::kFileWriteAtAll;
    if (collective && event.form != Form::kSplitEnd && !event.Has(flag::kFailed) &&
        file != live.end() && file->second.kind == sim::HandleKind::kFile) {
      AddShare(event, file->second.membership);
    }
    return true;
  }

  void Left(const Event& event) override {
    if (FamilyOf(event.op) != Family::kFile || event.more().hints.empty()) return;
    const auto& live = machine_.state().ProcessOf(event.rank).handles.live;
    const auto file = live.find(event.op == Op::kFileOpen ? event.created : event.object);
    if (file == live.end()) return;
    for (const auto& [key, value] : event.more().hints) {
      hints_[file->second.membership.context][key] = value;
    }
  }

  void Unchecked(const sim::CallInstance& place, const std::string& what, bool fatal) override {
    if (!fatal) return;
    throw InputError(fmt::format("{}: the trace is not whole, and so cannot be an input: {} ({})",
                                 name_, what, place.who()));
  }

  void AddShare(const Event& event, sim::Membership membership) {
    const sim::State& state = machine_.state();
    const auto& live = state.ProcessOf(event.rank).handles.live;
    const sim::OpenFile& open = state.files.open.at(membership.context);
    const sim::FileHandle& handle = open.handles[membership.member];
    const std::pair call(membership.context,
                         state.context(membership.context).calls[membership.member]);
    const auto [entry, first] = numbers_.try_emplace(call, input_.writes_.size());
    if (first) {
      const auto& hints = hints_[membership.context];
      const auto file = files_.try_emplace(membership.context, std::ssize(files_)).first;
      input_.writes_.push_back({std::vector<Input::Share>(open.handles.size()),
                                {hints.begin(), hints.end()},
                                file->second});
    }
    const auto derived = live.find(event.type);
    const Datatype* type = IsBasicType(event.type) ? &PredefinedDatatype(event.type)
                           : derived != live.end() ? derived->second.datatype.get()
                                                   : nullptr;
    if (type == nullptr || event.count <= 0) return;
    const ByteSet buffer = type->Select(0, event.count);
    const bool explicit_offset = event.op == Op::kFileWriteAtAll || event.Has(flag::kHasOffset);
    input_.writes_[entry->second].shares[membership.member] = {
        .view = handle.view,
        .offset = explicit_offset ? event.offset : handle.pointer,
        .bytes = buffer.size(),
        .uses_pointer = event.op == Op::kFileWriteAll,
        .contiguous = buffer.contiguous()};
  }

  const std::string& name_;
  Input& input_;
  replay::Replayer machine_;
  std::map<sim::ContextId, std::map<std::string, std::string>> hints_;
  std::map<std::pair<sim::ContextId, std::int64_t>, std::size_t> numbers_;
  std::map<sim::ContextId, std::int64_t> files_;
};

Input ReadInput(const Trace& trace, const std::string& name) {
  Input input;
  const InputReader reader(trace, name, input);
  return input;
}

}  // namespace rmacheck::model
