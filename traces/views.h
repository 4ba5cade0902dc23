// The layers of a trace that has data or is deep, each as a trace of its own.
#pragma once

#include <cstdint>
#include <memory>

#include "traces/trace.h"

namespace rmacheck {

enum class Layer : std::uint8_t {
  kCalls,    // the program's calls, as a plain recording has them
  kData,     // the same with their bytes, and the looks between them
  kLibrary,  // the library's events in place of the file calls that they carry out
};

// `trace` must outlive the view.
std::unique_ptr<Trace> View(const Trace& trace, Layer layer);

// The same events under other models. False and kDefault leave the trace's own.
std::unique_ptr<Trace> UnderModels(std::unique_ptr<Trace> trace, bool separate, FileModel files);

// Whether the trace is deep and lacks the program's file calls, as the witness of a fault inside
// the library does.
bool IsLibraryLayer(const Trace& trace);

// Calls visit(event) for each of the rank's events.
template <typename Visit>
void ForEachEvent(const Trace& trace, Rank rank, const Visit& visit) {
  const std::unique_ptr<EventReader> reader = trace.Open(rank);
  for (auto batch = reader->Read(); !batch.empty(); batch = reader->Read()) {
    for (const Event& event : batch) visit(event);
  }
}

}  // namespace rmacheck
