#include "traces/text/arguments.h"

#include <fmt/core.h>

#include <algorithm>

namespace rmacheck::text {
namespace {

[[noreturn]] void FailUnknownCall(const Line& line, const Piece& name) {
  std::vector<std::string> known;
  for (const auto [op, form] : AllCalls()) known.push_back(TextName(op, form));
  line.FailUnknown(name, "an operation", known);
}

[[noreturn]] void FailUnknownWord(const Line& line, const Word& word, const CallSyntax& syntax) {
  std::vector<std::string> keys = {"at", "site", "entered", "returned"};
  std::vector<std::string> flags;
  for (const Key& key : syntax.schema.keys()) {
    if (key.name == keys::kError.name) continue;
    keys.emplace(keys.end() - 4, key.syntax == Syntax::kHints ? "hint.NAME" : key.name);
  }
  for (const auto& [name, bit] : kFlagWords) {
    if (syntax.schema.flags() & bit) flags.emplace_back(name);
  }
  const std::string& name = word.name.text;
  if (word.has_value && std::ranges::count(flags, name) > 0) {
    line.Fail(word.name.offset, fmt::format("'{}' is a flag, and takes no value", name));
  }
  if (!word.has_value && std::ranges::count(keys, name) > 0) {
    line.Fail(word.name.offset, fmt::format("expected: {}=VALUE", name));
  }
  line.FailUnknown(word.name,
                   fmt::format("a {} of {}", word.has_value ? "key" : "flag", syntax.name),
                   word.has_value ? keys : flags);
}

const Piece** FindSlot(Arguments& arguments, std::string_view name) {
  const std::span<const Key> keys = arguments.syntax->schema.keys();
  const auto key = std::ranges::find(keys, name, &Key::name);
  if (key != keys.end() && key->syntax != Syntax::kHints) {
    return &arguments.values[key - keys.begin()];
  }
  if (name == "entered") return &arguments.entered;
  if (name == "returned") return &arguments.returned;
  if (name == "site") return &arguments.site;
  return name == "at" ? &arguments.at : nullptr;
}

void SortWord(const Line& line, const Word& word, Arguments& arguments) {
  const Schema& schema = arguments.syntax->schema;
  const std::string& name = word.name.text;
  if (!word.has_value) {
    const auto* const flag = std::ranges::find(kFlagWords, name, &NamedNumber::name);
    if (flag == std::end(kFlagWords) || (schema.flags() & flag->number) == 0) {
      FailUnknownWord(line, word, *arguments.syntax);
    }
    arguments.flags |= flag->number;
  } else if (const Piece** const slot = FindSlot(arguments, name)) {
    if (*slot != nullptr) line.Fail(word.name.offset, fmt::format("'{}' is given twice", name));
    *slot = &word.value;
  } else if (name.starts_with(kHintPrefix) &&
             std::ranges::count(schema.keys(), Syntax::kHints, &Key::syntax) > 0) {
    arguments.hints.emplace_back(name.substr(kHintPrefix.size()), word.value.text);
  } else {
    FailUnknownWord(line, word, *arguments.syntax);
  }
}

}  // namespace

Arguments SortWords(const Line& line, std::span<const Word> words) {
  const std::optional<Call> call = FindCall(words[0].name.text);
  if (!call || words[0].has_value) FailUnknownCall(line, words[0].name);
  Arguments arguments{*call, &SyntaxOf(call->op, call->form), words[0].name.offset};
  for (const Word& word : words.subspan(1)) SortWord(line, word, arguments);
  if (arguments.at && arguments.site)
    line.Fail(arguments.at->offset, "give 'at' or 'site', not both");
  return arguments;
}

}  // namespace rmacheck::text
