#include "tests/fuzz/readers.h"

#include <set>
#include <sstream>

#include "report/formats.h"
#include "tests/traces/support.h"

namespace rmacheck::fuzz {

Inputs ReadFiles(const std::filesystem::path& folder, std::string_view extension) {
  using Listing = std::filesystem::directory_iterator;
  Inputs files;
  for (const auto& path : std::set<std::filesystem::path>(Listing(folder), Listing())) {
    if (path.native().ends_with(extension)) files.push_back(ReadFile(path));
  }
  return files;
}

Inputs SplitBefore(std::string_view mark, std::string_view text) {
  Inputs parts;
  for (std::size_t start = text.find(mark); start != text.npos;) {
    const std::size_t next = text.find(mark, start + 1);
    parts.emplace_back(text.substr(start, next - start));
    start = next;
  }
  return parts;
}

void WriteReports(const TraceInfo& info, const Result& result) {
  const Report report{.info = info, .result = result};
  std::ostringstream out;
  WriteTextReport(report, /*colour=*/true, out);
  for (const auto format :
       {FormatJsonReport, FormatSarifReport, FormatJunitReport, FormatHtmlReport})
    out << format(report);
  ParseBaseline(FormatBaseline(TakeBaseline(info, result)), "written");
  ExtendSuppressions("", "written", info, result);
}

}  // namespace rmacheck::fuzz
