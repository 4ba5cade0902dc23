// libFuzzer's entry points. FUZZ_READER names the reader, and FUZZ_SEEDS a folder to put its seeds
// in.
#include <tbb/global_control.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "tests/fuzz/mutation.h"
#include "tests/fuzz/readers.h"
#include "tests/traces/support.h"

namespace {

const rmacheck::fuzz::Reader& ChosenReader() {
  const char* const name = std::getenv("FUZZ_READER");
  for (const auto* reader : rmacheck::fuzz::kReaders) {
    if (name != nullptr && std::string_view(name) == reader->name) return *reader;
  }
  for (const auto* reader : rmacheck::fuzz::kReaders) std::cout << reader->name << '\n';
  std::exit(2);
}

}  // namespace

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  if (!ChosenReader().is_text || seed % 3 == 0) return LLVMFuzzerMutate(data, size, room);
  return rmacheck::fuzz::MutateText({data, size}, seed).copy(data, room);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const char* first, std::size_t first_size,
                                                 const char* second, std::size_t second_size,
                                                 char* out, std::size_t room, unsigned seed) {
  return rmacheck::fuzz::CrossTexts({first, first_size}, {second, second_size}, seed)
      .copy(out, room);
}

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const auto& reader = ChosenReader();
  if (const char* const folder = std::getenv("FUZZ_SEEDS")) {
    int number = 0;
    for (const std::string& seed : reader.seeds())
      rmacheck::WriteFile(folder + ("/seed-" + std::to_string(++number)), seed);
    std::exit(0);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // With one thread, an input does the same each time.
  static const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 1);
  ChosenReader().read({data, data + size});
  return 0;
}
