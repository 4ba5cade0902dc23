#include "report/formats.h"

#include "report/json_text.h"

namespace rmacheck {
namespace {

constexpr int kFormat = 1;

Json ToJson(const Report& report, const sim::Location& location, const char* role) {
  const Frame& frame = report.FrameOf(location.place);
  Json stack = Json::array();
  for (const Frame& each : report.info.sites[location.place.site].frames)
    stack.push_back(Describe(each));
  Json json = {{"rank", location.place.process},
               {"file", frame.file},
               {"line", frame.line},
               {"what", location.name()},
               {"role", role},
               {"detail", location.detail},
               {"function", frame.function},
               {"stack", std::move(stack)}};
  for (const Frame& each : LibraryFrames(report.info.sites[location.place.site])) {
    json["through"].push_back(each.function.empty() ? Describe(each) : each.function);
  }
  if (location.place.thread >= 0) json["thread"] = location.place.thread;
  return json;
}

Json ToJson(const Report& report, const ReportedFinding& reported) {
  const sim::Finding& finding = reported.finding;
  Json locations = Json::array();
  for (const sim::Location& side : finding.sides) locations.push_back(ToJson(report, side, "side"));
  for (const sim::Location& location : finding.context)
    locations.push_back(ToJson(report, location, "context"));
  Json json = {{"kind", sim::Name(finding.kind)},
               {"severity", sim::Name(finding.severity)},
               {"certainty", sim::Name(finding.certainty)},
               {"message", finding.message},
               {"advice", finding.advice},
               {"notes", report.Notes(reported)},
               {"count", reported.count},
               {"locations", std::move(locations)},
               {"witness", reported.witness}};
  if (!reported.reproducer.empty()) json["reproducer"] = reported.reproducer;
  for (const std::size_t job : reported.jobs) json["jobs"].push_back(report.result.jobs[job].name);
  return json;
}

}  // namespace

std::string FormatJsonReport(const Report& report) {
  const Result& result = report.result;
  Json findings = Json::array();
  for (const ReportedFinding& reported : result.findings)
    findings.push_back(ToJson(report, reported));
  Json causes = Json::array();
  for (const auto& [cause, numbers] : ListCauses(result)) {
    causes.push_back({{"file", cause.line.file},
                      {"line", cause.line.line},
                      {"change", cause.change},
                      {"verified", cause.verified},
                      {"findings", numbers}});
    if (cause.line.file.empty()) causes.back()["place"] = Describe(cause.line);
  }
  Json json = {{"format", kFormat},
               {"verdict", Name(report.verdict())},
               {"unchecked", report.Unchecked()},
               {"causes", std::move(causes)},
               {"findings", std::move(findings)},
               {"stats",
                {{"ranks", report.info.ranks},
                 {"events", result.coverage.events},
                 {"executions", result.model         ? result.model->executions
                                : result.exploration ? result.exploration->schedules
                                                     : 1},
                 {"states", result.states},
                 {"seconds", result.seconds},
                 {"windows", result.coverage.windows},
                 {"one_sided_operations", result.coverage.one_sided_operations},
                 {"files", result.coverage.files},
                 {"file_accesses", result.coverage.file_accesses}}}};
  for (const auto& [key, count] : {std::pair("compared_operations", result.coverage.compared),
                                   std::pair("library_events", result.coverage.library_events),
                                   std::pair("programs", result.coverage.programs)}) {
    if (count) json["stats"][key] = *count;
  }
  if (report.info.instrumented) json["stats"]["access_ranges"] = result.coverage.accesses;
  if (!report.info.library.empty()) json["library"] = report.info.library;
  for (std::size_t number = 0; number < result.jobs.size(); ++number) {
    const CheckedJob& job = result.jobs[number];
    json["jobs"].push_back({{"name", job.name},
                            {"program", job.program},
                            {"ranks", job.ranks},
                            {"verdict", Name(result.VerdictOfJob(number, report.strict))},
                            {"trace", job.trace}});
  }
  if (const std::optional<Exploration>& search = result.exploration) {
    json["search"] = {{"finished", search->finished},
                      {"launches", search->launches},
                      {"random", search->random},
                      {"waiting", search->waiting}};
    if (search->deviations) json["search"]["deviations"] = *search->deviations;
  }
  if (const std::optional<ModelCoverage>& model = result.model) {
    json["stats"]["moves"] = model->moves;
    json["stats"]["symmetry"] = model->symmetry;
    Json sweep = Json::array();
    for (const auto& [parameters, verdict] : model->sweep)
      sweep.push_back({{"parameters", parameters}, {"verdict", verdict}});
    json["model"] = {{"file", model->name},
                     {"parameters", model->parameters},
                     {"exhaustive", model->exhaustive},
                     {"sweep", std::move(sweep)}};
  }
  for (const auto& [key, list] : {std::pair("suppressed", &report.triage.suppressed),
                                  std::pair("in_baseline", &report.triage.known)}) {
    for (const auto& [reported, by] : *list) {
      json[key].push_back(ToJson(report, reported));
      json[key].back()["by"] = by;
    }
  }
  if (!report.triage.unused.empty()) json["unused_suppressions"] = report.triage.unused;
  return ToText(json, 2) + "\n";
}

}  // namespace rmacheck
