#include "cli/commands.h"
#include "cli/recording.h"
#include "traces/binary/folder.h"

namespace rmacheck {

ExitStatus RecordCommand(const Options& options) {
  const Recording recording = Record(options, options.output);
  if (!recording.saw_mpi) return TellOfRecording(recording.failure, kNoMpiSeen, "");
  return TellOfRecording(recording.failure, FindCut(options.output).value_or(""), options.output);
}

}  // namespace rmacheck
