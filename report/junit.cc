
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "report/formats.h"
#include "report/json_text.h"

namespace rmacheck {
namespace {

std::string XmlText(const std::string& text) {
  std::string escaped;
  for (const char letter : ValidUtf8(text)) {
    if (std::string_view("<>&\"\n").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", int{letter});
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
    }
    // XML has no way at all to write these two.
    if (escaped.ends_with("\uFFFE") || escaped.ends_with("\uFFFF")) escaped.back() = '\xbd';
  }
  return escaped;
}

class JunitSuite {
 public:
  // `element` is "failure", "error", "skipped" or "system-out".
  void Add(std::string_view group, const std::string& name, const std::string& element,
           const std::string& message, const std::string& text) {
    ++counts_[element];
    ++tests_;
    const std::string attribute =
        element == "system-out" ? "" : fmt::format(R"( message="{}")", XmlText(message));
    cases_ += fmt::format(
        "    <testcase classname=\"rmacheck.{0}\" name=\"{1}\">\n"
        "      <{2}{3}>{4}</{2}>\n    </testcase>\n",
        group, XmlText(name), element, attribute, XmlText(text));
  }

  std::string Finish(double seconds) {
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"rmacheck\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
        "time=\"{:.3f}\">\n{}  </testsuite>\n</testsuites>\n",
        tests_, counts_["failure"], counts_["error"], counts_["skipped"], seconds, cases_);
  }

 private:
  std::string cases_;
  std::map<std::string, int> counts_;
  int tests_ = 0;
};

std::string CaseName(const Report& report, const sim::Finding& finding) {
  std::vector<std::string> places;
  for (const sim::Location& side : finding.sides) {
    std::string& place = places.emplace_back();
    for (const Frame& frame : CallPath(report.info.sites[side.place.site]))
      place += (place.empty() ? "" : " from ") + report.sources.Where(frame);
  }
  return fmt::format("{} at {}", sim::Name(finding.kind), fmt::join(places, " and "));
}

}  // namespace

std::string FormatJunitReport(const Report& report) {
  JunitSuite suite;
  const std::vector<CauseOfFindings> causes = ListCauses(report.result);
  for (std::size_t number = 0; number < report.result.findings.size(); ++number) {
    const ReportedFinding& reported = report.result.findings[number];
    std::ostringstream text;
    for (const CauseOfFindings& each : causes) {
      if (std::ranges::count(each.findings, number) > 0) WriteCause(report, each, text);
    }
    WriteFinding(report, number, text);
    const std::string lead =
        reported.cause ? "cause: " + DescribeCause(report, *reported.cause) + "; " : "";
    suite.Add(sim::Name(reported.finding.kind), CaseName(report, reported.finding),
              IsError(reported) || report.strict ? "failure" : "system-out",
              lead + reported.finding.message, text.str());
  }
  for (const auto* list : {&report.triage.suppressed, &report.triage.known}) {
    for (const auto& [reported, by] : *list) {
      suite.Add(sim::Name(reported.finding.kind), CaseName(report, reported.finding), "skipped",
                "set aside by " + by, reported.finding.message);
    }
  }
  std::ostringstream summary;
  WriteSummary(report, summary);
  suite.Add("run", "the check is complete", report.Obstacles().empty() ? "system-out" : "error",
            "inconclusive", summary.str());
  return suite.Finish(report.result.seconds);
}

}  // namespace rmacheck
