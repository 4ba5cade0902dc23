#include "cli/distributed.h"

#include <fmt/core.h>

#include "traces/binary/bytes.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

std::string Encode(const std::string& error, const Screening& screening) {
  binary::ByteWriter out;
  out.String(error);
  out.Byte(screening.finished ? 1 : 0);
  out.Varint(screening.events);
  out.Varint(screening.contests.latest_call);
  out.Varint(screening.contests.stripes.size());
  for (const Stripe& stripe : screening.contests.stripes) {
    out.Varint(stripe.space);
    out.Varint(stripe.number);
  }
  return std::move(out.bytes);
}

Screening Decode(const std::string& answer, std::size_t member) {
  binary::ByteReader in(answer);
  if (const std::string error = in.String(); !error.empty())
    throw InputError(fmt::format("--distributed: process {}: {}", member, error));
  const auto number = [&] { return static_cast<std::int64_t>(in.Varint()); };
  Screening screening{.finished = in.Byte() != 0, .events = number()};
  screening.contests.latest_call = number();
  for (std::size_t left = in.Count(); left > 0; --left)
    screening.contests.stripes.insert({static_cast<sim::Space>(number()), number()});
  return screening;
}

}  // namespace

void HelpToCheck(Team& team, const Options& options,
                 const std::function<std::unique_ptr<Trace>()>& open) {
  std::future<std::unique_ptr<Trace>> opening = std::async(std::launch::async, open);
  if (!team.Start(false)) return;
  team.Answer(std::async(std::launch::async, [&] {
    try {
      const std::unique_ptr<Trace> trace = opening.get();
      return Encode("", Screen(*View(*trace, Layer::kCalls), Share(team.member(), team.size()),
                               Deadline(options.timeout_seconds)));
    } catch (const std::bad_alloc&) {
      return Encode("out of memory", {});
    } catch (const std::exception& error) {
      return Encode(error.what(), {});
    }
  }));
}

Helpers HelpersIn(Team& team) {
  return {team.size() - 1, [&team] {
            std::vector<Screening> screenings;
            for (const std::string& answer : team.Collect())
              screenings.push_back(Decode(answer, screenings.size() + 1));
            return screenings;
          }};
}

}  // namespace rmacheck
