#include "launch/player/library.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "launch/player/constants.h"
#include "traces/mpi_abi.h"

namespace rmacheck::player {
namespace {

// MPI_Rget_accumulate has this many.
constexpr std::size_t kMostArguments = 13;

// Null if no library is loaded.
const char* LoadedAbi() {
  const MpiAbi* abi = IdentifyAbi([](const char* symbol) { return dlsym(RTLD_DEFAULT, symbol); });
  return abi != nullptr ? abi->name : nullptr;
}

std::vector<std::string> Candidates(const LibraryChoice& choice) {
  if (!choice.library.empty()) return {choice.library};
  std::vector<std::string> names = {"libmpi.so.12", "libmpich.so.12"};
  const bool open_mpi = std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr;
  if (open_mpi) names.clear();
  // Hydra sets the last of these. Under a batch system's launcher, either library may be meant.
  if (open_mpi || std::getenv("MPI_LOCALNRANKS") == nullptr) {
    names.insert(std::getenv("PMIX_RANK") != nullptr ? names.begin() : names.end(), "libmpi.so.40");
  }
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    if (choice.prefix.empty()) break;
    paths.insert(paths.end(), {choice.prefix + "/lib/" + name, choice.prefix + "/lib64/" + name});
  }
  paths.insert(paths.end(), names.begin(), names.end());
  return paths;
}

const char* Load(const LibraryChoice& choice) {
  std::string errors;
  for (const std::string& path : Candidates(choice)) {
    if (LoadedAbi() != nullptr) break;
    if (dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL) == nullptr)
      errors += dlerror() + std::string("; ");
  }
  if (const char* abi = LoadedAbi()) return abi;
  throw std::runtime_error("no MPI library with a known ABI can be loaded: " + errors +
                           "name it with --library");
}

}  // namespace

Library::Library(const LibraryChoice& choice, const std::filesystem::path& tables) {
  const std::string abi = Load(choice);
  const std::filesystem::path table = tables / ("constants_" + abi + ".so");
  void* module = dlopen(table.c_str(), RTLD_LAZY);
  if (module == nullptr) {
    throw std::runtime_error("rmacheck was built without " + abi + "'s headers: " + dlerror());
  }
  const auto list =
      reinterpret_cast<decltype(&rmacheck_constants)>(dlsym(module, "rmacheck_constants"));
  for (const Constant* constant = list(); constant->name != nullptr; ++constant) {
    constants_[constant->name] = constant->value;
  }
}

Word Library::operator[](std::string_view names) const {
  constexpr std::string_view kOr = " | ";
  const std::size_t end = names.find(kOr);
  const auto found = constants_.find(names.substr(0, end));
  if (found == constants_.end()) throw std::runtime_error("unknown constant " + std::string(names));
  return found->second |
         (end == std::string_view::npos ? 0 : (*this)[names.substr(end + kOr.size())]);
}

int Library::Call(const std::string& function, std::span<const Word> arguments) {
  void*& address = functions_[function];
  if (address == nullptr) address = dlsym(RTLD_DEFAULT, function.c_str());
  if (address == nullptr || arguments.size() > kMostArguments) {
    throw std::runtime_error("the library has no " + function);
  }
  // A function ignores the arguments after its own.
  std::array<Word, kMostArguments> words{};
  std::ranges::copy(arguments, words.begin());
  return std::apply(
      [&](auto... each) { return reinterpret_cast<int (*)(decltype(each)...)>(address)(each...); },
      words);
}

}  // namespace rmacheck::player
