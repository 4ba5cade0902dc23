// Tells which binary interface a loaded OpenSHMEM library has. It needs libc alone.
#pragma once

#include <cstdint>
#include <string_view>

namespace rmacheck {

struct ShmemAbi {
  // The variables behind SHMEM_CTX_DEFAULT, SHMEM_TEAM_WORLD and SHMEM_TEAM_SHARED.
  const char* default_context;
  const char* world;  // empty if it has no teams
  const char* shared;
  const char* progress;  // a function that lets other PEs' operations go on
  // For each value of SHMEM_CMP_*, from 0: the words that meet it are less, equal or greater.
  std::string_view comparisons[7];
};

inline constexpr ShmemAbi kShmemAbis[] = {
    {"oshmem_ctx_default", "", "", "opal_progress", {"=", "<>", ">", "<=", "<", ">="}},
    {"SHMEM_CTX_DEFAULT",
     "SHMEM_TEAM_WORLD",
     "SHMEM_TEAM_SHARED",
     "shmem_quiet",
     {"", "=", "<>", ">", ">=", "<", "<="}}};

// `find` gives the address of a symbol in the libraries, or null. Null if the ABI is unknown.
template <typename Find>
const ShmemAbi* IdentifyShmemAbi(Find find) {
  for (const ShmemAbi& abi : kShmemAbis) {
    if (find(abi.default_context) != nullptr) return &abi;
  }
  return nullptr;
}

}  // namespace rmacheck
