// Counts the calls of a trace, and then checks it.
//
//   c++ -std=c++17 count_calls.cc -IPREFIX/include -LPREFIX/lib -lrmacheck_check
//   -Wl,-rpath,PREFIX/lib
#include <rmacheck/check.h>

#include <iostream>
#include <map>

int main(int argc, char** argv) try {
  const rmacheck::api::Trace trace(argc > 1 ? argv[1] : "rmacheck.out/trace");
  std::map<std::string, int> counts;
  for (int rank = 0; rank < trace.ranks(); ++rank)
    trace.ForEachCall(rank, [&](const rmacheck::api::Call& call) { ++counts[call.place.call]; });
  for (const auto& [name, count] : counts) std::cout << count << ' ' << name << '\n';

  const rmacheck::api::Report report = trace.Check();
  for (const rmacheck::api::Finding& finding : report.findings) {
    for (const rmacheck::api::Place& side : finding.sides)
      std::cout << side.file << ':' << side.line << ": " << finding.kind << '\n';
  }
  return report.verdict == rmacheck::api::Verdict::kClean ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
