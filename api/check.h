// rmacheck as a library: read a trace, and check it. Link with -lrmacheck_check.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

// The inner name keeps programs working that were built against this version of the structs.
namespace rmacheck::api {
inline namespace v1 {

// A trace that cannot be read. The message names the file, the place and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Place {
  int rank = 0;
  int thread = -1;   // within its rank; -1 for the main one
  std::string call;  // such as "MPI_Put"
  std::string file;  // empty without debug information
  int line = 0;
  std::string function;
};

struct Call {
  Place place;
  std::string text;  // as a text trace has it: "put win=win1 target=0 ..."
  // Nanoseconds on the clock of the rank's host; zero where not taken.
  std::int64_t entered = 0;
  std::int64_t returned = 0;
};

struct Finding {
  std::string kind;
  bool is_error = true;  // or else a warning
  std::string message;
  std::vector<Place> sides;
  std::string witness;  // a text trace
};

enum class Verdict { kClean, kFindings, kInconclusive };

struct Report {
  Verdict verdict = Verdict::kInconclusive;
  std::vector<Finding> findings;
  std::vector<std::string> unchecked;
  std::string json;  // all of it, as --json writes it
};

struct CheckOptions {
  bool strict = false;         // warnings count as findings
  double timeout_seconds = 0;  // zero for none
};

class Trace {
 public:
  // One job's folder, or a .rmt file. Throws Error.
  explicit Trace(const std::string& path);

  [[nodiscard]] int ranks() const;
  // In program order, and thread after thread. A rank whose rest is missing ends in a call "cut".
  // Throws Error if there is no such rank.
  void ForEachCall(int rank, const std::function<void(const Call&)>& visit) const;
  // Throws Error.
  [[nodiscard]] Report Check(const CheckOptions& options = {}) const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

}  // namespace v1
}  // namespace rmacheck::api

#pragma GCC visibility pop
