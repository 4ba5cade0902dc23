// rmacheck removes or replaces a file only if it can tell that it wrote it. This is where it tells.
// A trace's folder is told in the same way by OutputFolder.
#pragma once

#include <cstdint>
#include <filesystem>

namespace rmacheck {

enum class FileKind : std::uint8_t {
  kReport,  // in any format
  kBaseline,
  kSuppressions,  // these are only added to, so the user may have written them
  kWitness,
  kReproducer,
  kJournal,        // of a search
  kProgramOutput,  // that `explore` has kept
};

// The comment that a reproducer and its witness open with.
inline constexpr const char* kReproducerMark = "Written by rmacheck conform.";
inline constexpr const char* kJournalName = "search.jsonl";
inline constexpr const char* kProgramOutputName = "output.txt";

// Whether it is a regular file that rmacheck wrote as one of this kind.
bool IsOwn(const std::filesystem::path& file, FileKind kind);

// Throws InputError unless writing there loses nothing of the user's: the file is missing, empty,
// a stream, or rmacheck's own.
void RequireReplaceable(const std::filesystem::path& file, FileKind kind);

// A program's output can hold anything, so a note beside it says what rmacheck has put there. This
// writes the note for the file as it is now, or as missing. Throws InputError.
void NoteProgramOutput(const std::filesystem::path& file);

}  // namespace rmacheck
