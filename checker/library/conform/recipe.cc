#include "checker/library/conform/recipe.h"

#include <algorithm>

namespace rmacheck::conform {

bool Recipe::Includes(const Recipe& essence) const {
  return subject == essence.subject &&
         std::ranges::all_of(essence.choices, [&](const auto& needed) {
           const auto mine = choices.find(needed.first);
           return mine != choices.end() &&
                  (needed.second.is_amount || mine->second == needed.second);
         });
}

std::string Recipe::Describe() const {
  std::string text;
  for (const auto& [name, choice] : choices) text += (text.empty() ? "" : ", ") + choice.label;
  return text;
}

int Chooser::Given(const std::string& name) const {
  const auto found = given_.choices.find(name);
  return found != given_.choices.end() ? found->second.index : 0;
}

int Chooser::Kind(const std::string& name, const std::vector<std::string>& names,
                  const std::function<bool(int)>& allowed) {
  std::vector<int> indices;
  for (int index = 0; index < std::ssize(names); ++index) {
    if (!allowed || allowed(index)) indices.push_back(index);
  }
  int index = random_ != nullptr ? indices[(*random_)() % indices.size()] : Given(name);
  if (std::ranges::count(indices, index) == 0) index = indices.front();
  if (index != indices.front()) made_.choices[name] = {index, false, name + "=" + names[index]};
  return index;
}

std::int64_t Chooser::Amount(const std::string& name, const std::vector<std::int64_t>& amounts) {
  std::size_t index = std::min<std::size_t>(Given(name), amounts.size() - 1);
  if (random_ != nullptr) {
    index = (*random_)() % amounts.size();
    index = std::min(index, (*random_)() % amounts.size());
  }
  if (index != 0) {
    const bool flag = amounts == std::vector<std::int64_t>{0, 1};
    made_.choices[name] = {static_cast<int>(index), true,
                           flag ? name : name + "=" + std::to_string(amounts[index])};
  }
  return amounts[index];
}

Sample Generate(const Target& target, const Recipe& recipe, std::mt19937_64* random) {
  Chooser choose(recipe, random);
  Program program = recipe.subject == Subject::kWindows ? GenerateWindowProgram(target, choose)
                    : recipe.subject == Subject::kFiles ? GenerateFileProgram(target, choose)
                                                        : GenerateLoop(target, choose);
  return {choose.made(), std::move(program)};
}

}  // namespace rmacheck::conform
