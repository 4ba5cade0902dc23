#include <filesystem>
#include <fstream>
#include <string>

#include "scenarios.h"

namespace {

void Prepare(const char* text) {
  if (rank == 0) std::ofstream("data") << text;
  MPI_Barrier(MPI_COMM_WORLD);
}

void truncated() {
  Prepare("");
  std::ofstream out("data", bad != 0 ? std::ios::out : std::ios::app);  // <- truncated
  out << "rank " << rank << '\n';
}

void unflushed() {
  Prepare("");
  std::fstream file("data");
  std::string line;
  if (rank == 0) file << "header\n";
  if (bad == 0) file.flush();
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) std::getline(file, line);  // <- unflushed
}

// The reader's buffer takes in the bytes that the other rank writes.
void beside() {
  Prepare("0123456789abcdef");
  std::fstream file("data");
  char text[9];
  if (rank == 0) file.seekp(8).write("x", 1).flush();  // <- beside
  if (rank == 1) file.read(text, 8 + bad);             // <- beside
}

void removed() {
  Prepare("1");
  const std::ifstream in("data");  // <- removed
  if (bad == 0) MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) std::filesystem::remove("data");  // <- removed
}

}  // namespace

MAIN(MPI_THREAD_SINGLE, SCENARIO(truncated), SCENARIO(unflushed), SCENARIO(beside),
     SCENARIO(removed))
