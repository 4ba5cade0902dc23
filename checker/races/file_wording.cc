#include "checker/races/file_wording.h"

#include <fmt/format.h>

#include "sim/files/file_conflict.h"
#include "traces/site.h"

namespace rmacheck {
namespace {

using sim::Access;
using sim::Role;

bool IsPlain(const Access& access) { return FamilyOf(access.place.op) == Family::kPlainFile; }

std::string_view FileNameOf(const sim::State& state, const Access& access) {
  if (sim::IsInFile(access.kind.role)) return BaseName(state.files.contents.at(access.space).path);
  for (const auto& [key, name] : state.files.names) {
    if (name.space == access.space) return BaseName(name.path);
  }
  return "the file";
}

// The infinitive, and the third person.
using Verb = std::pair<const char*, const char*>;

Verb VerbOf(const Access& access) {
  switch (access.kind.role) {
    case Role::kFileCreate:
      return {"create", "creates"};
    case Role::kFileDelete:
      return access.place.op == Op::kRename ? Verb{"rename", "renames"} : Verb{"delete", "deletes"};
    case Role::kFileOpen:
      return access.place.op == Op::kStat ? Verb{"test for", "tests for"} : Verb{"open", "opens"};
    case Role::kFileResize:
      return {"truncate", "truncates"};
    case Role::kFileSize:
      return {"find the end of", "finds the end of"};
    default:
      return access.kind.writes ? Verb{"write", "writes"} : Verb{"read", "reads"};
  }
}

// Its call is known to precede the other's, so what it lacks is a flush, a sync or an open.
bool LacksOnlySyncs(const Race& race) {
  return race.last_order >= sim::EnterTick(race.earlier.access.place.index);
}

}  // namespace

std::string MessageForPlainFiles(const sim::State& state, const Race& race) {
  const Access& first = race.earlier.access;
  const Access& second = race.later;
  if (!IsPlain(first) && !IsPlain(second) && first.kind.role != Role::kFileCreate &&
      second.kind.role != Role::kFileCreate)
    return {};
  const Access& writer = first.kind.writes ? first : second;
  const Access& other = first.kind.writes ? second : first;
  const bool has_bytes = first.kind.role == Role::kFileData && second.kind.role == Role::kFileData;
  return fmt::format("{} may {} {} while {} {} {}", writer.place.who(), VerbOf(writer).first,
                     FileNameOf(state, writer), other.place.who(), VerbOf(other).second,
                     has_bytes ? "the same bytes" : "it");
}

std::string AdviceForFileModel(const sim::State& state, const Race& race) {
  const Access& first = race.earlier.access;
  const Access& second = race.later;
  if (race.conflict.kind != sim::Kind::kFileRace ||
      race.conflict.ending == sim::Ending::kEarlyInProgramOrder)
    return {};
  if (first.place.op == Op::kStat || second.place.op == Op::kStat)
    return "let one rank test for the file, and broadcast the answer";
  if (first.kind.role == Role::kFileCreate || second.kind.role == Role::kFileCreate)
    return "put a barrier between the file's creation and the other ranks' opens";
  if (!sim::IsInFile(first.kind.role)) return {};
  const bool is_plain = IsPlain(first) || IsPlain(second);
  if (is_plain && (first.kind.role == Role::kFileResize || second.kind.role == Role::kFileResize))
    return "let one rank create or truncate the file, and put a barrier between that and the "
           "others' accesses";
  if (is_plain && (sim::FindsEnd(first) || sim::FindsEnd(second)))
    return state.file_model <= FileModel::kPosix
               ? "open the file with O_APPEND, or let the ranks take turns"
               : "let the ranks take turns: such a file system has no atomic append";
  if (state.file_model == FileModel::kSession)
    return "under close-to-open consistency the writer closes the file, then comes a barrier, and "
           "only then does the other rank open it";
  if (state.file_model == FileModel::kCommit)
    return fmt::format(
        "under commit consistency the writer calls {} or closes the file, and then comes a barrier",
        IsPlain(first) ? "fsync" : "MPI_File_sync");
  if (state.file_model == FileModel::kMpi && is_plain)
    return "call fsync on both sides of a barrier, or close the file before it and open it after";
  if (state.file_model != FileModel::kPosix && !(IsPlain(first) && IsPlain(second))) {
    return is_plain ? "put a barrier between them, with the MPI handle synced, closed or opened on "
                      "its side of it, and any stream flushed"
                    : "";
  }
  if (!LacksOnlySyncs(race))
    return "put a barrier between them, hold a write lock on those bytes, or make the ranks' bytes "
           "disjoint";
  return race.earlier.early_end && race.earlier.early_end.tick <= race.last_order
             ? "the reader's stream had buffered those bytes earlier: open it after the barrier, "
               "or call fflush on it"
             : "the bytes may still be in the writer's buffer: flush or close its stream before "
               "the ranks synchronise";
}

}  // namespace rmacheck
