// Makes a failure as small as it can be while it still fails alike.
#pragma once

#include <functional>
#include <span>

#include "checker/library/conform/failure.h"
#include "checker/library/conform/recipe.h"

namespace rmacheck::conform {

// Plays the first of the programs, as many as one launch allows. None once the time is up.
using Stage = std::function<Performance(std::span<const Program>)>;

void ShrinkRecipe(const Stage& stage, const Target& target, Recipe& recipe, Failure& failure);

// A leak takes a launch for each program. False if not even the recipe itself leaks.
bool ShrinkLeak(const Stage& stage, const Target& target, Recipe& recipe, Failure& failure);

void ShrinkHints(const Stage& stage, Failure& failure);

// Puts a short pattern in place of long data, so that a reproducer need not spell that out.
void ShrinkData(const Stage& stage, Failure& failure);
// Leaves out calls, and whole windows and files.
void ShrinkEvents(const Stage& stage, Failure& failure, int most_launches);

}  // namespace rmacheck::conform
