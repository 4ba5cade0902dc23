// Collects the calls of an imported program, adds its looks, and ends whatever is left open.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "checker/library/conform/builder.h"
#include "checker/library/conform/communication.h"

namespace rmacheck::conform {

class Assembler {
 public:
  explicit Assembler(Rank ranks);

  [[nodiscard]] Builder& builder() { return builder_; }
  [[nodiscard]] bool IsFull() const;
  // The world ranks of a communicator, window or file. Empty for an intercommunicator.
  [[nodiscard]] std::vector<std::int64_t> MembersOf(Handle object, Rank rank) const;
  // The address in the program of a byte that `owner` has attached to `window`.
  [[nodiscard]] std::int64_t Attached(Handle window, Rank owner, std::int64_t address) const;

  // Its handles and buffers are the program's already, and the memory of a window is not. Returns
  // the communicator, window or file that it creates.
  Handle Add(Event call);
  Program Finish() &&;

 private:
  struct Object {
    std::vector<std::int64_t> members;
    Handle communicator = kNullHandle;
    std::string path;
    bool keeps = false;     // a communicator that windows or files need
    bool unfenced = false;  // a window
  };
  struct Region {
    std::int64_t address = 0;
    std::int64_t size = 0;
    std::int64_t guard = 0;
    bool seen = false;
  };
  // A call that several ranks make.
  struct Collective {
    Event call;
    std::set<std::int64_t> absent;
  };
  struct Pairing {
    std::int64_t starts = 0;
    std::int64_t posts = 0;
  };
  // What a rank has open, by the call that ends it.
  using Closers = std::map<std::tuple<Op, Handle, std::int64_t>, Event>;

  Handle JoinCollective(const Event& call);
  void AddWindowCall(Event call);
  void AddFileCall(const Event& call);
  void Lend(Event& call, Handle window);
  void Look(Rank rank);
  void NoteEpoch(const Event& call);
  void NoteMessage(const Event& call);
  void CloseMessages();
  void CloseEpochs();
  void CloseObjects();

  Builder builder_;
  Buffers buffers_{builder_};
  // By tag, of which each envelope has its own: the messages that lack their other half.
  std::map<std::int64_t, std::deque<Event>> unmatched_;
  std::map<Handle, Object> objects_;
  std::vector<std::set<Handle>> open_;  // by rank: its windows and files
  std::vector<Closers> closers_;
  // By rank, then by window and recorded address.
  std::vector<std::map<std::pair<Handle, std::int64_t>, Region>> regions_;
  std::vector<Collective> collectives_;
  std::map<std::vector<std::int64_t>, std::vector<std::size_t>> series_;  // of collectives
  std::map<std::pair<Rank, std::vector<std::int64_t>>, std::size_t> joined_;
  std::map<std::tuple<Handle, Rank, Rank>, Pairing> pairings_;  // by window, origin and target
  std::set<std::string> paths_;
  std::int64_t bytes_ = 0;  // of windows and looks
};

}  // namespace rmacheck::conform
