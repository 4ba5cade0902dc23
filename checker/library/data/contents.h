// What windows and files hold as a schedule goes on, as far as the trace tells.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "checker/library/data/data_access.h"
#include "checker/library/data/sparse_bytes.h"
#include "sim/core/state.h"

namespace rmacheck::bytes {

// A window, an attached region or a file.
struct Snapshot {
  std::string name;  // "1@0" for window 1 at rank 0, or the path
  std::string title;
  std::int64_t size = 0;
  std::int64_t first = 0;  // the offset of `bytes`
  std::string bytes;
  std::string known;  // zero for each byte that is not
};

// A write lands when it completes, and a look overrules what was there.
class Contents {
 public:
  explicit Contents(const sim::State& state) : state_(state) {}

  void Entering(const Event& event);
  void Began(const sim::Access& access);
  void Completed(sim::CompletionGroup completion);

  // `range` holds offsets in each.
  [[nodiscard]] std::vector<Snapshot> Take(ByteRange range) const;

 private:
  struct Store {
    SparseBytes bytes;
    SparseBytes known;
    std::map<ByteRange, SparseBytes> regions;  // as the latest looks found them

    void Write(std::int64_t address, std::string_view data);
    void Forget(const ByteSet& set);
  };
  struct Write {
    Store* store;
    sim::Access access;
    Payloads payloads;
  };

  static void Land(const Write& write);
  void ApplyLook(const Event& look);

  const sim::State& state_;
  std::map<sim::Space, Store> memories_;
  std::map<std::string, Store> files_;
  std::unordered_map<std::int64_t, Payloads> payloads_by_call_;  // by serial
  std::map<sim::CompletionGroup, std::vector<Write>> pending_;
};

}  // namespace rmacheck::bytes
