#include "recorder/process/event_log.h"

#include "recorder/process/modules.h"
#include "recorder/process/python_stack.h"
#include "recorder/process/settings.h"
#include "recorder/protocol/host.h"

namespace rmacheck::recorder {

std::shared_ptr<Details> DetailsWithText(std::string_view text) {
  auto details = std::make_shared<Details>();
  details->text = text;
  return details;
}

std::uint64_t EventLog::Write(Event event, bool amended_later) {
  MarkForThreads(event);
  event.returned = Now();
  if (unsettled_) Settle(event.returned);
  const std::uint64_t index = Begin(event, amended_later);
  Returned();
  return index;
}

void EventLog::Return(std::uint64_t& index, Event& event, bool promised, bool is_kept) {
  if (!IsLatest(index)) [[unlikely]] {
    event.flags &= ~flag::kUnfinished;
    if (promised && !is_kept) Keep({index, {.op = Op::kReuse}});
    index = Begin(event, promised);
  }
  Returned(event);
}

void EventLog::EnterLibrary() {
  const auto [name, site] = std::exchange(unentered_, {});
  if (name != nullptr) Write({.op = Op::kEnter, .site = site, .details = DetailsWithText(name)});
}

void EventLog::Interrupt(const Event& stand_in) {
  stand_in_ = stand_in;
  unsettled_ = true;
}

void EventLog::Resume() { stand_in_.reset(); }

void EventLog::ReturnAtNextEvent(const Promise& sync) {
  sync_ = sync;
  unsettled_ = true;
}

void EventLog::Settle(std::int64_t now) {
  if (stand_in_) {
    stand_in_->returned = now;
    Returned(*stand_in_);
    running_ = {};
  }
  if (sync_) {
    sync_->event.returned = now;
    Keep(*sync_);
  }
  stand_in_.reset();
  sync_.reset();
  unsettled_ = false;
  if (thread_ != written_thread_) WriteSwitch();
}

void EventLog::WriteSwitch() {
  if (const auto [index, call] = std::exchange(running_, {}); call != nullptr && IsLatest(index)) {
    call->flags |= flag::kUnfinished;
    Returned(*call);
  }
  latest_by_thread_[std::exchange(written_thread_, thread_)] = latest_;
  latest_ = writer_->Call({.op = Op::kThread, .thread = thread_});
  Returned();
}

std::int32_t EventLog::AddThread() {
  latest_by_thread_.push_back(0);
  return writer_->DefineThread();
}

void EventLog::MarkForThreads(Event& event) const {
  if (latest_by_thread_.size() == 1) return;
  if (event.entered == 0) event.entered = Now();
  if (in_turn_) event.flags |= flag::kInTurn;
}

void EventLog::Close() {
  Resume();
  thread_ = written_thread_;
  Settle(Now());
  writer_->Close();
}

SiteId EventLog::DefineSite(Stack* stack) {
  if (Host* const host = CurrentHost()) return stack->site = host->SiteOf(stack->return_addresses);
  return stack->site = writer_->DefineSite(RawFramesOf(*stack));
}

std::vector<RawFrame> RawFramesOf(const Stack& stack) {
  std::vector<RawFrame> frames;
  for (const Word address : stack.return_addresses) {
    const std::optional<Module> module = FindModule(address);
    if (module && !IsOwnModule(module->path))
      frames.push_back({.module = module->path, .offset = address - module->load_bias});
  }
  if (const PythonStack* python = stack.python)
    frames.insert(frames.end(), python->frames.begin(), python->frames.end());
  return frames;
}

}  // namespace rmacheck::recorder
