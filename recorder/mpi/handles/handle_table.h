// Gives the library's handles of one kind their numbers in the trace.
#pragma once

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "recorder/mpi/api.h"
#include "traces/event.h"

namespace rmacheck::recorder {

// An entry stays after its handle is freed, until the library gives the same value out again. So a
// stale handle keeps its number, and the table grows only with the library's own pool.
template <typename Raw, typename State>
class HandleTable {
 public:
  // One that the library gave out while it was alive under another number.
  struct Alias {
    Handle number;
    const Raw* variable;
  };

  struct Entry {
    Handle number = kNullHandle;
    bool alive = false;
    bool predefined = false;
    State state{};
    const Raw* variable = nullptr;  // where the program received it
    std::vector<Alias> aliases;

    // Which of its numbers the program frees through `freed`. Any choice keeps the count right; the
    // variable only helps a leak to name the right line.
    [[nodiscard]] Handle NumberIn(const Raw* freed) const {
      for (auto alias = aliases.rbegin(); alias != aliases.rend(); ++alias) {
        if (alias->variable == freed) return alias->number;
      }
      return aliases.empty() || variable == freed ? number : aliases.back().number;
    }

    void Free(Handle freed) {
      if (predefined) return;
      if (aliases.empty()) {
        alive = false;
      } else if (freed == number) {
        number = aliases.back().number;
        variable = aliases.back().variable;
        aliases.pop_back();
      } else {
        const auto alias =
            std::ranges::find(aliases.rbegin(), aliases.rend(), freed, &Alias::number);
        if (alias != aliases.rend()) aliases.erase(alias.base() - 1);
      }
    }
  };

  // Entries never move.
  Entry* Find(Raw raw) {
    Entry* own = FindOwn(raw);
    if (programs_ == nullptr) [[likely]]
      return own;
    Entry* other = programs_->FindOwn(raw);
    if (own == nullptr || other == nullptr) return own != nullptr ? own : other;
    // Either may have been freed unseen, and its value given out again.
    return std::pair(own->alive, own->number) > std::pair(other->alive, other->number) ? own
                                                                                       : other;
  }

  // Makes this the table of the library's own handles, which also uses the program's.
  void StandBehind(HandleTable& programs) { programs_ = &programs; }

  Entry* FindOwn(Raw raw) {
    Recent& recent = recent_[ToWord(raw) * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
    if (recent.raw == raw && recent.entry != nullptr) [[likely]]
      return recent.entry;
    return FindSlowly(raw, recent);
  }

  Entry& Add(Raw raw, Handle number, State state = {}) {
    Entry* entry = FindOwn(raw);
    if (entry == nullptr) entry = &entries_[raw];
    entry->number = number;
    entry->alive = true;
    entry->state = std::move(state);
    entry->aliases.clear();
    return *entry;
  }

  // The null handle counts as predefined, but not as alive.
  Entry* Predefine(Raw raw, Handle number, State state = {}) {
    Entry entry{number, number != kNullHandle, true, std::move(state)};
    return &entries_.try_emplace(raw, std::move(entry)).first->second;
  }
  // It is asked about each handle that is not in the table, and gives null or calls Predefine.
  using Predefiner = Entry* (*)(HandleTable&, Raw);
  void PredefineOnDemand(Predefiner predefine) { predefine_ = predefine; }

  // For groups and datatypes, where the library may return a live handle with one more reference.
  void AddReference(const Raw* variable, Handle number, State state = {}) {
    Entry* entry = FindOwn(*variable);
    if (entry != nullptr && entry->alive) {
      entry->aliases.push_back({number, variable});
    } else {
      Add(*variable, number, std::move(state)).variable = variable;
    }
  }

 private:
  static constexpr int kRecentBits = 6;
  struct Recent {
    Raw raw{};
    Entry* entry = nullptr;
  };

  [[gnu::noinline]] Entry* FindSlowly(Raw raw, Recent& recent) {
    const auto found = entries_.find(raw);
    if (found == entries_.end()) return predefine_ != nullptr ? predefine_(*this, raw) : nullptr;
    recent = {raw, &found->second};
    return recent.entry;
  }

  std::array<Recent, 1 << kRecentBits> recent_;
  std::unordered_map<Raw, Entry> entries_;
  HandleTable* programs_ = nullptr;
  Predefiner predefine_ = nullptr;
};

}  // namespace rmacheck::recorder
