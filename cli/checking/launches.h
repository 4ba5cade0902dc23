// Runs the player under the user's launcher.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "checker/library/conform/failure.h"
#include "checker/library/conform/recipe.h"
#include "cli/files/files.h"
#include "launch/player/script.h"

namespace rmacheck {

// Variables of the environment, and hints, which have no capital letters.
using Settings = player::Pairs;

struct PlayerOptions {
  std::vector<std::string> launcher;
  bool deep = false;
  std::string directory;  // for the programs' files; empty for the output folder
  std::string library;
  std::string player;
};

class Launches {
 public:
  // Throws InputError if the launcher cannot start the player.
  Launches(const PlayerOptions& options, const std::string& output);

  [[nodiscard]] const conform::Target& target() const { return target_; }
  // Why programs have gone unplayed, other than for lack of time. Empty if none has.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

  // No program starts after `seconds`.
  conform::Performance Play(std::span<const conform::Program> programs, const Settings& settings,
                            double seconds);

 private:
  struct Run {
    std::vector<std::vector<player::Entry>> journals;  // by rank
    std::string output;
    std::string failure;
  };

  Run Launch(player::Script script, bool deep);

  const PlayerOptions& options_;
  std::filesystem::path player_;
  ScratchFolder scratch_;
  conform::Target target_;
  std::string trouble_;
  bool interrupted_ = false;
};

}  // namespace rmacheck
