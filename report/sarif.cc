#include "report/formats.h"

#include <fmt/core.h>

#include <cctype>

#include "report/json_text.h"
#include "report/kinds.h"
#include "traces/version.h"

namespace rmacheck {
namespace {

constexpr const char* kRootName = "SRCROOT";
constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

std::string PercentEncoded(std::string_view path) {
  std::string uri;
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(letter) != path.npos;
    uri += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// Viewers read square brackets as links, and braces as placeholders.
Json Message(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '[' || letter == ']' || letter == '\\') escaped += '\\';
    if (letter == '{' || letter == '}') escaped += letter;
    escaped += letter;
  }
  return {{"text", escaped}};
}

Json Rule(sim::Kind kind) {
  const KindDescription& description = DescriptionOf(kind);
  return {{"id", sim::Name(kind)},
          {"shortDescription", Message(description.summary)},
          {"fullDescription", Message(description.meaning)},
          {"help", Message(description.cure)}};
}

Json ToLocation(const Report& report, const Frame& frame, const std::string& text, int number) {
  Json json = {{"id", number}, {"message", Message(text)}};
  if (!frame.function.empty() || frame.file.empty()) {
    json["logicalLocations"].push_back(
        {{"name", frame.function.empty() ? Describe(frame) : frame.function}});
  }
  // GitHub rejects an upload in which a location has no file.
  const std::string file = !frame.file.empty()     ? frame.file
                           : !frame.module.empty() ? frame.module
                                                   : "unknown";
  Json& physical = json["physicalLocation"];
  if (const std::optional<std::string> relative = report.sources.Relative(file)) {
    physical["artifactLocation"] = {{"uri", PercentEncoded(*relative)}, {"uriBaseId", kRootName}};
  } else {
    physical["artifactLocation"]["uri"] =
        (file.starts_with('/') ? "file://" : "") + PercentEncoded(file);
  }
  physical["region"]["startLine"] = std::max(frame.line, 1);
  return json;
}

// `seen` counts the fingerprints of the results so far.
Json ToResult(const Report& report, Baseline& seen, const ReportedFinding& reported) {
  const sim::Finding& finding = reported.finding;
  std::string text = finding.message;
  if (reported.cause) text.insert(0, "cause: " + DescribeCause(report, *reported.cause) + '\n');
  for (const std::string& note : report.Notes(reported)) text += '\n' + note;
  for (const std::size_t job : reported.jobs) text += "\nin " + report.result.jobs[job].title();
  Json fingerprints;
  for (const auto& [name, callers] :
       {std::pair("rmacheck/v1", Callers::kWithout), std::pair("rmacheck/v2", Callers::kWith)}) {
    const std::string fingerprint = FingerprintOf(report.info, finding, callers);
    fingerprints[name] = fmt::format("{} #{}", fingerprint, ++seen[name + fingerprint]);
  }
  // GitHub reads this one alone.
  fingerprints["primaryLocationLineHash"] = Json(fingerprints["rmacheck/v2"]);
  Json result = {{"ruleId", sim::Name(finding.kind)},
                 {"ruleIndex", static_cast<int>(finding.kind)},
                 {"level", sim::Name(finding.severity)},
                 {"message", Message(text + "\nhelp: " + finding.advice)},
                 {"occurrenceCount", std::max<std::int64_t>(reported.count, 1)},
                 {"partialFingerprints", std::move(fingerprints)},
                 {"properties", {{"certainty", sim::Name(finding.certainty)}}}};
  int number = 0;
  for (const auto* locations : {&finding.sides, &finding.context}) {
    for (const sim::Location& location : *locations) {
      result[number == 0 ? "locations" : "relatedLocations"].push_back(ToLocation(
          report, report.FrameOf(location.place),
          fmt::format("{}: {} {}", location.place.who(), location.name(), location.detail),
          number));
      ++number;
    }
  }
  if (number == 0) result["locations"].push_back(ToLocation(report, {}, finding.message, number++));
  if (const std::optional<Cause>& cause = reported.cause) {
    result["relatedLocations"].push_back(
        ToLocation(report, cause->line, "cause: " + cause->change, number));
  }
  return result;
}

// Those that are set aside are left out, since GitHub would make alerts of them.
Json Results(const Report& report) {
  Baseline seen;
  Json results = Json::array();
  for (const ReportedFinding& reported : report.result.findings)
    results.push_back(ToResult(report, seen, reported));
  return results;
}

Json Invocation(const Report& report) {
  Json notifications = Json::array();
  const std::vector<std::string> obstacles = report.Obstacles();
  for (const std::string& text : obstacles)
    notifications.push_back({{"level", "error"}, {"message", Message("incomplete: " + text)}});
  for (const std::string& text : report.Limits())
    notifications.push_back({{"level", "note"}, {"message", Message("not checked: " + text)}});
  // GitHub rejects the findings of a run that is not successful, such as those of a hang.
  return {{"executionSuccessful", true},
          {"properties", {{"complete", obstacles.empty()}}},
          {"toolExecutionNotifications", std::move(notifications)}};
}

}  // namespace

std::string FormatSarifReport(const Report& report) {
  Json rules = Json::array();
  for (int kind = 0; kind < sim::kKindCount; ++kind)
    rules.push_back(Rule(static_cast<sim::Kind>(kind)));
  Json run = {
      {"tool", {{"driver", {{"name", "rmacheck"}, {"version", kRelease}, {"rules", rules}}}}},
      {"invocations", Json::array({Invocation(report)})},
      {"results", Results(report)}};
  if (const std::string root = report.sources.root(); !root.empty()) {
    run["originalUriBaseIds"][kRootName]["uri"] =
        "file://" + PercentEncoded(root) + (root.ends_with('/') ? "" : "/");
  }
  return ToText(
             {{"version", "2.1.0"}, {"runs", Json::array({std::move(run)})}, {"$schema", kSchema}},
             2) +
         '\n';
}

}  // namespace rmacheck
