
#include <sstream>

#include "checker/scene.h"
#include "report/formats.h"
#include "report/json_text.h"
#include "report/steps.h"

namespace rmacheck {
namespace {

constexpr char kPageTemplate[] =
#include "report/page.inc"
    ;
constexpr std::string_view kDataMark = "REPORT_DATA";
// Each takes a check of its witness.
constexpr std::size_t kMostScenes = 50;
constexpr int kLinesAround = 3;

Json ToPage(const std::optional<Timeline::Span>& span) {
  if (!span) return nullptr;
  Json json = Json::object();
  if (span->last_step) json["step"] = *span->last_step;
  if (span->closer) json["closer"] = *span->closer;
  return json;
}

// JavaScript's numbers would round a large address.
Json ToPage(ByteRange range, std::int64_t origin) {
  return {range.begin - origin, range.end - origin};
}

Json ToPage(const Report& report, const Scene& scene) {
  Json json = {{"lanes", Json::array()},        {"calls", Json::array()}, {"arrows", Json::array()},
               {"actors", scene.info.actors()}, {"sides", scene.sides},   {"story", scene.story}};
  for (const Rank lane : scene.timeline.lanes)
    json["lanes"].push_back({{"actor", lane}, {"name", "rank " + scene.info.Label(lane)}});
  for (const Timeline::Call& call : scene.timeline.calls) {
    const Frame& frame = UserFrame(scene.info.sites[call.event.site]);
    const std::vector<SourceLine> source = report.sources.Excerpt(frame, 0);
    json["calls"].push_back({{"actor", call.event.rank},
                             {"step", call.step},
                             {"returned", call.returned},
                             {"name", call.place.name()},
                             {"text", FormatBriefly(call.event)},
                             {"where", report.sources.Where(frame)},
                             {"source", source.empty() ? "" : source.front().text},
                             {"isCut", call.event.op == Op::kCut},
                             {"operation", ToPage(call.operation)},
                             {"epoch", ToPage(call.epoch)}});
  }
  constexpr const char* kArrowKinds[] = {"forced", "lucky", "meeting"};
  for (const Timeline::Arrow& arrow : scene.timeline.arrows) {
    json["arrows"].push_back({{"from", arrow.from},
                              {"to", arrow.to},
                              {"kind", kArrowKinds[static_cast<int>(arrow.kind)]}});
  }
  for (const Scene::Strip& strip : scene.strips) {
    Json runs = Json::array();
    for (const ByteRange run : strip.runs) runs.push_back(ToPage(run, scene.overlap.begin));
    json["bytes"]["origin"] = std::to_string(scene.overlap.begin);
    json["bytes"]["overlap"] = ToPage(scene.overlap, scene.overlap.begin);
    json["bytes"]["strips"].push_back(
        {{"call", strip.call}, {"writes", strip.writes}, {"exact", strip.exact}, {"runs", runs}});
  }
  return json;
}

Json ToCard(const Report& report, const Frame& frame, const std::string& what, int lines_around) {
  Json source = Json::array();
  for (const SourceLine& line : report.sources.Excerpt(frame, lines_around))
    source.push_back({{"number", line.number}, {"text", line.text}});
  return {{"where", report.sources.Where(frame)},
          {"line", frame.line},
          {"what", what},
          {"source", std::move(source)}};
}

Json ToPage(const Report& report, const sim::Location& location, int lines_around) {
  return ToCard(report, report.FrameOf(location.place),
                location.place.who() + " " + location.name() + " " + location.detail, lines_around);
}

Json ToPage(const Report& report, const CauseOfFindings& each) {
  Json json = ToCard(report, each.cause.line, each.cause.change, 1);
  json["proof"] = DescribeProof(report, each);
  json["findings"] = each.findings;
  return json;
}

Json ToPage(const Report& report, std::size_t number) {
  const ReportedFinding& reported = report.result.findings[number];
  const sim::Finding& finding = reported.finding;
  Json json = {{"kind", sim::Name(finding.kind)}, {"severity", sim::Name(finding.severity)},
               {"message", finding.message},      {"notes", report.Notes(reported)},
               {"advice", finding.advice},        {"evidence", DescribeEvidence(report, number)},
               {"sides", Json::array()},          {"context", Json::array()}};
  for (const std::size_t job : reported.jobs)
    json["notes"].push_back("in " + report.result.jobs[job].title());
  for (const sim::Location& side : finding.sides)
    json["sides"].push_back(ToPage(report, side, kLinesAround));
  for (const sim::Location& location : finding.context)
    json["context"].push_back(ToPage(report, location, 0));
  if (const std::optional<WrongBytes>& wrong = reported.wrong_bytes) {
    const auto numbers = [](const std::string& bytes) {
      return std::vector<unsigned char>(bytes.begin(), bytes.end());
    };
    json["wrong"] = {{"origin", std::to_string(wrong->offset)},
                     {"expected", numbers(wrong->expected)},
                     {"actual", numbers(wrong->actual)}};
  }
  if (number >= kMostScenes) return json;
  if (const std::optional<Scene> scene = StageScene(report.info, reported))
    json["scene"] = ToPage(report, *scene);
  return json;
}

}  // namespace

std::string FormatHtmlReport(const Report& report) {
  std::ostringstream summary;
  WriteSummary(report, summary);
  Json data = {{"verdict", Name(report.verdict())},
               {"summary", summary.str()},
               {"command", report.info.command},
               {"causes", Json::array()},
               {"findings", Json::array()}};
  for (const CauseOfFindings& each : ListCauses(report.result))
    data["causes"].push_back(ToPage(report, each));
  for (std::size_t number = 0; number < report.result.findings.size(); ++number)
    data["findings"].push_back(ToPage(report, number));
  // No text of a trace's may end the script element.
  std::string embedded;
  for (const char letter : ToText(data))
    embedded += letter == '<' ? "\\u003c" : std::string(1, letter);
  std::string page = kPageTemplate;
  return page.replace(page.find(kDataMark), kDataMark.size(), embedded);
}

}  // namespace rmacheck
