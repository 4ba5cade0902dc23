#include "cli/files/own_files.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <functional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "cli/files/files.h"
#include "launch/folder_notes.h"
#include "report/kinds.h"
#include "report/suppressions.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBytesExamined = 1 << 20;
constexpr const char* kProgramOutputNote = "output";

std::string StartOf(const fs::path& file) {
  std::string start(kBytesExamined, '\0');
  start.resize(std::ifstream(file, std::ios::binary).read(start.data(), kBytesExamined).gcount());
  return start;
}

std::string WithoutBlanks(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return text;
}

// The patterns are the shell's. Blanks count on neither side.
bool StartsAsOneOf(const fs::path& file, const std::vector<std::string>& patterns) {
  const std::string start = WithoutBlanks(StartOf(file));
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch((WithoutBlanks(pattern) + '*').c_str(), start.c_str(), 0) == 0;
  });
}

bool IsReport(const fs::path& file) {
  return StartsAsOneOf(
      file, {R"({"format": [0-9], "verdict": "*", "unchecked":)",
             R"({"version": "2.1.0", "runs": \[{"tool": {"driver": {"name": "rmacheck",)",
             R"(<?xml version="1.0" encoding="UTF-8"?> <testsuites> <testsuite name="rmacheck")",
             R"(<!DOCTYPE html> *<title>rmacheck</title> <header> <h1 id="verdict">)"});
}

// Its first comment tells it from a dump, and from a trace that was written by hand.
bool IsWitness(const fs::path& file) {
  std::vector<std::string> patterns = {kReproducerMark, "It takes the whole recording",
                                       "No schedule shows this"};
  for (const std::string& kind : KindNames()) patterns.push_back(kind + ':');
  for (std::string& pattern : patterns)
    pattern = fmt::format("rmacheck-trace [0-9] # {}* verbatim ranks", pattern);
  return StartsAsOneOf(file, patterns);
}

// The user may have put comments above that line.
bool HasFirstLine(const fs::path& file, std::string_view mark) {
  std::istringstream lines(StartOf(file));
  for (std::string line; std::getline(lines, line);) {
    line = WithoutBlanks(line);
    if (!line.empty() && !line.starts_with('#')) return line.starts_with(mark);
  }
  return false;
}

// Throws InputError, naming the line, if it cannot be read as such. A C header or a batch script
// can be read as comments alone, but starts with "#include" or "#!".
bool IsSuppressions(const fs::path& file) {
  return !ParseSuppressions(ReadWholeFile(file, kLargestList), file).empty() ||
         HasFirstLine(file, "rmacheck-suppressions") || StartOf(file).starts_with("# ");
}

bool IsEmpty(const fs::path& file) {
  std::error_code error;
  return fs::file_size(file, error) == 0;
}

std::string Fingerprint(const fs::path& file) {
  std::error_code missing;
  if (!fs::is_regular_file(file, missing)) return "none\n";
  return fmt::format("{} {:x}\n", fs::file_size(file, missing),
                     std::hash<std::string>()(StartOf(file)));
}

bool IsProgramOutput(const fs::path& file) {
  std::error_code missing;
  if (fs::is_symlink(file, missing)) return false;
  const fs::path folder = file.parent_path();
  if (const fs::path note = NotePath(folder, kProgramOutputNote); fs::exists(note, missing))
    return StartOf(note) == Fingerprint(file);
  // A search of release 0.1 left no note, but its journal, and a trace that it completed last.
  const fs::path journal = folder / kJournalName;
  return (IsEmpty(journal) || IsOwn(journal, FileKind::kJournal)) &&
         fs::last_write_time(file, missing) <= fs::last_write_time(folder / "trace", missing);
}

const char* Describe(FileKind kind) {
  switch (kind) {
    case FileKind::kReport:
      return "a report that rmacheck wrote; name another file";
    case FileKind::kBaseline:
      return "a baseline that rmacheck wrote; name another file";
    case FileKind::kSuppressions:
      return "a file of suppressions; name another file";
    case FileKind::kWitness:
    case FileKind::kReproducer:
    case FileKind::kJournal:
    case FileKind::kProgramOutput:
      break;
  }
  return "a file that rmacheck wrote; choose another folder with -o";
}

}  // namespace

bool IsOwn(const fs::path& file, FileKind kind) {
  std::error_code missing;
  if (!fs::is_regular_file(file, missing)) return false;
  switch (kind) {
    case FileKind::kReport:
      return IsReport(file);
    case FileKind::kBaseline:
      return HasFirstLine(file, "rmacheck-baseline");
    case FileKind::kSuppressions:
      return IsSuppressions(file);
    case FileKind::kWitness:
      return IsWitness(file);
    case FileKind::kReproducer:
      return StartsAsOneOf(file, {std::string("// ") + kReproducerMark});
    case FileKind::kJournal:
      return StartsAsOneOf(file, {R"({"executables": \[*\], "format": [0-9], "settings":)"});
    case FileKind::kProgramOutput:
      return IsProgramOutput(file);
  }
  return false;
}

void RequireReplaceable(const fs::path& file, FileKind kind) {
  std::error_code missing;
  // A search seeks in the one and renames onto the other, so neither can be a stream.
  const bool may_be_stream = kind != FileKind::kJournal && kind != FileKind::kProgramOutput;
  if (may_be_stream && IsStream(file)) return;
  if (!fs::exists(file, missing) || IsEmpty(file) || IsOwn(file, kind)) return;
  throw InputError(fmt::format("{}: it would be overwritten, and is not {}, or remove this one",
                               file.string(), Describe(kind)));
}

void NoteProgramOutput(const fs::path& file) {
  WriteNote(NotePath(file.parent_path(), kProgramOutputNote), Fingerprint(file));
}

}  // namespace rmacheck
