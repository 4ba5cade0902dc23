#include "checker/systems/simulated/hosted_run.h"

#include <array>

#include "traces/schema.h"

namespace rmacheck::steering {

namespace {

constexpr auto kFieldsByOp = [] {
  std::array<FieldSet, kOpCount> fields{};
  for (int op = 0; op < kOpCount; ++op) fields[op] = FieldsOf(static_cast<Op>(op));
  return fields;
}();

// The original lies in the rank's heap.
void OwnDetails(Event& event) {
  if (event.details) event.details = std::make_shared<const Details>(*event.details);
}

class Reader final : public EventReader {
 public:
  explicit Reader(std::span<const Event> events) : events_(events) {}
  std::span<const Event> Read() override { return std::exchange(events_, {}); }

 private:
  std::span<const Event> events_;
};

}  // namespace

void HostedRun::Begin(mpilib::Stage& stage) {
  stage_ = &stage;
  info_.ranks = stage.ranks();
  failure_.reset();
  lines_.resize(info_.ranks);
  for (Line& line : lines_) {
    line.events.clear();
    line.inbox.taken = line.inbox.all.size();
    line.orders.taken = line.orders.all.size();
    line.listening = false;
  }
}

bool HostedRun::Step(Rank rank) {
  const Line& line = lines_[current_ = rank];
  return !failure_ && (!line.listening || !line.orders.empty()) && stage_->Resume(rank);
}

bool HostedRun::End() {
  for (bool moved = true; std::exchange(moved, false);) {
    for (Rank rank = 0; rank < ranks(); ++rank) moved |= Step(rank);
  }
  return stage_->HasSucceeded();
}

Message HostedRun::Next(Rank rank) {
  Messages& inbox = lines_[rank].inbox;
  while (inbox.empty()) {
    bool moved = Step(rank);
    if (!inbox.empty()) break;
    // It is in a collective call that the others have been let into too.
    for (Rank other = 0; other < ranks(); ++other) moved |= other != rank && Step(other);
    if (!moved || stage_->HasEnded(rank)) throw Disconnected();
  }
  return std::move(inbox.all[inbox.taken++]);
}

void HostedRun::Tell(const Message& message) {
  if (message.kind == Kind::kLost) {
    failure_ = {.what = message.text, .gave_up = true};
    return;
  }
  Messages& inbox = lines_[current_].inbox;
  inbox.push_back(message);
  inbox.all.back().event.rank = current_;
  OwnDetails(inbox.all.back().event);
}

const Message* HostedRun::TakeOrder() {
  Line& line = lines_[current_];
  line.listening = line.orders.empty();
  return line.listening ? nullptr : &line.orders.all[line.orders.taken++];
}

std::uint64_t HostedRun::HashOfMemory(Rank rank, ByteRange bytes) {
  bytes_.resize(bytes.end - bytes.begin);
  stage_->Read(rank, bytes.begin, bytes_);
  return std::hash<std::string>()(bytes_);
}

void HostedRun::Start(const RankHeader& header) {
  info_.library = header.library;
  info_.instrumented = header.instrumented;
}

// As it would be read back from a file.
Event HostedRun::Stored(const Event& event) const {
  Event stored = event;
  stored.rank = current_;
  for (int position = 0; position < kFieldCount; ++position) {
    if ((kFieldsByOp[static_cast<int>(event.op)] >> position & 1) == 0)
      stored.*kFields[position] = 0;
  }
  FillImpliedFields(stored);
  OwnDetails(stored);
  return stored;
}

std::uint64_t HostedRun::Call(const Event& event) {
  std::vector<Event>& events = lines_[current_].events;
  events.push_back(Stored(event));
  return events.size() - 1;
}

void HostedRun::Returned(const Event* event) {
  if (event != nullptr) lines_[current_].events.back() = Stored(*event);
}

std::unique_ptr<EventReader> HostedRun::Open(Rank rank) const {
  return std::make_unique<Reader>(lines_[rank].events);
}

}  // namespace rmacheck::steering
