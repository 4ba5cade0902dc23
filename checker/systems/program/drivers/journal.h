// What a search has done so far, so that it can be resumed: a header, then a line of JSON for each
// run. It is a cache, and is of use only with the same command and executables.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "checker/systems/program/drivers/agenda.h"
#include "launch/descriptor.h"

namespace rmacheck::steering {

class Journal {
 public:
  struct Entry {
    Course course;
    // Of a run that added something to the report, and has to be repeated for that.
    std::optional<std::vector<Move>> moves;
  };

  // `settings` is all that a resumed search must have in common with this one. While it lives, no
  // other search can use the file. All methods throw InputError.
  Journal(std::filesystem::path path, std::string settings);

  // A last line that was cut short is dropped.
  void Read(Loops& loops, const std::function<void(Entry)>& take);
  void Clear();
  // It is in the file after the next Flush. Past a limit it is dropped, and a resumed search goes
  // on
  // from there.
  void Append(const Entry& entry, const Loops& loops, const std::vector<std::string>& executables);

  void Flush();

  [[noreturn]] void Refuse(const std::string& cause) const;

 private:
  std::filesystem::path path_;
  std::string settings_;
  Descriptor file_;
  bool has_header_ = false;
  std::string unwritten_;
  std::int64_t size_ = 0;
};

}  // namespace rmacheck::steering
