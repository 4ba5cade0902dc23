#include "traces/binary/manifest.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <system_error>

#include "traces/binary/bytes.h"
#include "traces/trace.h"

namespace rmacheck::binary {
namespace {

std::string Encode(const Manifest& manifest) {
  ByteWriter out;
  out.String(manifest.run.command);
  out.String(manifest.run.failure);
  out.Varint(manifest.ranks.size());
  for (const Fingerprint& rank : manifest.ranks) {
    out.Word(rank.identity, 8);
    out.Varint(rank.size);
    out.Varint(rank.unsealed);
  }
  out.Varint(manifest.run.frames.size());
  for (const auto& [raw, frames] : manifest.run.frames) {
    out.String(raw.module);
    out.Varint(raw.offset);
    const auto kept = std::span(frames).first(std::min(frames.size(), kMaxFrames));
    out.Varint(kept.size());
    for (const Frame& frame : kept) {
      out.String(frame.function);
      out.String(frame.file);
      out.Varint(std::max(frame.line, 0));
      out.String(frame.module);
      out.Varint(frame.offset);
    }
  }
  if (manifest.ranks.empty()) {
    if (manifest.run.jobs > 0) out.Varint(manifest.run.jobs);
  } else if (const std::optional<Death>& death = manifest.run.death) {
    out.Varint(death->rank);
    out.String(death->cause);
  }
  return std::move(out.bytes);
}

std::uint64_t AtMost(std::uint64_t limit, std::uint64_t value) {
  if (value > limit) throw Damage("a number is out of range");
  return value;
}

Manifest Decode(std::string_view payload) {
  ByteReader in(payload);
  Manifest manifest{.run = {in.String(), in.String()}};
  for (std::size_t left = AtMost(kMaxRanks, in.Count()); left > 0; --left) {
    manifest.ranks.push_back({in.Word(8), in.Varint(), in.Varint()});
  }
  for (std::size_t raw_frames = in.Count(); raw_frames > 0; --raw_frames) {
    std::vector<Frame>& frames = manifest.run.frames[RawFrame{in.String(), in.Varint()}];
    frames.resize(AtMost(kMaxFrames, in.Count()));
    for (Frame& frame : frames) {
      frame = {in.String(), in.String(), static_cast<int>(AtMost(INT_MAX, in.Varint())),
               in.String(), in.Varint()};
    }
  }
  if (!in.empty() && manifest.ranks.empty()) {
    manifest.run.jobs = in.Varint();
  } else if (!in.empty()) {
    manifest.run.death = {static_cast<Rank>(AtMost(manifest.ranks.size() - 1, in.Varint())),
                          in.String()};
  }
  return manifest;
}

// Returns an errno, or zero.
int WritePrivateFile(const std::filesystem::path& path, std::string_view bytes) {
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (descriptor < 0) return errno;
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) error = errno;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  if (close(descriptor) != 0 && error == 0) error = errno;
  // Without a manifest the ranks' files can still be read; with half of one they cannot.
  if (error != 0) unlink(path.c_str());
  return error;
}

}  // namespace

void SaveManifest(const std::filesystem::path& folder, const Manifest& manifest) {
  const std::filesystem::path path = folder / kManifestName;
  if (const int error =
          WritePrivateFile(path, StartOfFile(ChunkKind::kManifest, Encode(manifest)))) {
    throw InputError("cannot write " + path.string() + ": " +
                     std::generic_category().message(error));
  }
}

std::optional<Manifest> LoadManifest(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / kManifestName;
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return std::nullopt;
  try {
    const InputFile file(path);
    const Chunk chunk = file.FirstChunk(ChunkKind::kManifest);
    if (chunk.end() != file.size()) throw Damage("the file has bytes after its end");
    return Decode(file.Payload(chunk));
  } catch (const Damage& damage) {
    throw InputError(path.string() + ": " + damage.what() +
                     "; without this file the trace can be read, but has no source lines");
  }
}

}  // namespace rmacheck::binary
