// The processes of one `check --distributed`, over the MPI library of their launcher. Its methods
// throw InputError.
#pragma once

#include <future>
#include <string>
#include <vector>

#include "checker/deadline.h"
#include "launch/player/library.h"

namespace rmacheck {

class Team {
 public:
  // Loads `library`, or if that is empty the launcher's own.
  explicit Team(const std::string& library);

  [[nodiscard]] int member() const { return member_; }
  [[nodiscard]] int size() const { return size_; }

  // Member 0 tells the others whether there is work. If not, each has left the team.
  bool Start(bool has_work);
  // For the others: gives signs of life until the answer is ready, sends it, and leaves the team.
  void Answer(std::future<std::string> answer);
  // For member 0: the answers of the others, in order. Then it leaves the team.
  std::vector<std::string> Collect();

 private:
  void Call(const std::string& function, std::initializer_list<player::Word> arguments);
  void Send(const void* bytes, std::size_t size);
  void Receive(int from, void* bytes, std::size_t size);
  bool Await(player::Word& request, const Deadline& deadline);
  void Leave();
  void RequireWholeJob() const;

  player::Library mpi_;
  player::Word world_;
  int member_ = 0;
  int size_ = 0;
};

}  // namespace rmacheck
