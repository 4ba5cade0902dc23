// Changes to a text that its parser is likely to accept, as few changes of single bytes are.
#pragma once

#include <string>

namespace rmacheck::fuzz {

// Makes a number extreme or small, or removes, repeats or moves a line.
std::string MutateText(std::string text, unsigned seed);

// Puts a few lines of `other` among those of `text`.
std::string CrossTexts(std::string text, const std::string& other, unsigned seed);

}  // namespace rmacheck::fuzz
