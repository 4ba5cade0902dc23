#include "checker/causes/cause_search.h"

#include <algorithm>
#include <memory>
#include <set>

#include "checker/causes/candidates.h"
#include "checker/causes/repaired_trace.h"
#include "checker/merge.h"
#include "checker/races/race_scan.h"
#include "traces/text/text.h"

namespace rmacheck::causes {
namespace {

// So much is allowed whatever the clock says, so that a small check has the
// same causes on any machine.
constexpr std::int64_t kLeastWork = 200'000;
constexpr std::int64_t kWorkOfSetUp = 100;
constexpr double kSecondsOfSmallCheck = 1;
constexpr double kShareOfCheck = 0.9;  // the rest is for winding up

class Budget {
 public:
  Budget(const Result& check, double most_seconds)
      : own_(std::max(kShareOfCheck * check.seconds, 1e-9)),
        whole_(most_seconds),
        work_left_(WorkOf(check) < kLeastWork / 4 ? kLeastWork : 0) {}

  void Charge(std::int64_t work) { work_left_ -= work + kWorkOfSetUp; }
  [[nodiscard]] bool IsSpent() const {
    return whole_.Passed() || (work_left_ <= 0 && own_.Passed());
  }
  // For one more check.
  [[nodiscard]] double Seconds() const {
    const double own = std::max(own_.Remaining(), work_left_ > 0 ? kSecondsOfSmallCheck : 0);
    return whole_.Remaining() > 0 ? std::min(own, whole_.Remaining()) : own;
  }

 private:
  Deadline own_;
  Deadline whole_;
  std::int64_t work_left_;
};

// A witness is short, so it quickly rules out most repairs.
class Screen {
 public:
  Screen(const std::string& witness, std::string key, Budget& budget)
      : key_(std::move(key)), witness_(ParseText(witness, "witness")), lines_(witness_->info()) {
    has_fault_ = Shows(*witness_, budget);
  }

  bool Passes(const Repair& repair, Budget& budget) const {
    return !has_fault_ || !Shows(RepairedTrace(*witness_, repair), budget);
  }
  [[nodiscard]] bool has_fault() const { return has_fault_; }

 private:
  bool Shows(const Trace& trace, Budget& budget) const {
    const RaceScan scan = ScanTrace(trace, lines_, {});
    budget.Charge(scan.coverage.events);
    return std::ranges::any_of(scan.findings.all(), [&](const auto& entry) {
      return entry.second.finding.sides.size() > 1 &&
             KeyOf(trace.info(), entry.second.finding) == key_;
    });
  }

  std::string key_;
  std::unique_ptr<Trace> witness_;
  Lines lines_;
  bool has_fault_ = false;
};

class CauseSearch {
 public:
  CauseSearch(const Subject& subject, double most_seconds, Result& result)
      : subject_(subject),
        result_(result),
        budget_(result, most_seconds),
        screens_(result.findings.size()) {
    for (const ReportedFinding& reported : result.findings)
      keys_.push_back(KeyOf(subject.info, reported.finding));
  }

  void Run() && {
    for (const bool errors : {true, false}) {
      for (std::size_t number = 0; number < keys_.size(); ++number) {
        const ReportedFinding& reported = result_.findings[number];
        if (IsError(reported) == errors && !reported.cause) Mend(number);
      }
    }
  }

 private:
  struct Choice {
    Cause cause;
    std::vector<std::size_t> removed;  // of the findings that have no cause yet
  };

  // The candidate that removes most wins, and among those the cheapest.
  void Mend(std::size_t target) {
    const std::vector<Repair> candidates = subject_.candidates(target);
    if (candidates.empty()) return;
    Choice best;
    bool tried_all = true;
    for (const Repair& repair : candidates) {
      if (best.removed.size() == CountOpen()) break;
      tried_all = !budget_.IsSpent();
      if (!tried_all) break;
      if (!Passes(target, repair) || !MayRemoveMore(repair, best.removed.size())) continue;
      const Recheck recheck = subject_.check(repair, budget_.Seconds());
      budget_.Charge(recheck.work);
      std::vector<std::size_t> removed = Removed(recheck);
      if (std::ranges::find(removed, target) == removed.end()) continue;
      if (!recheck.finished) {
        // A call that blocks takes the fault out of a witness, whether it helps or not.
        if (best.removed.empty() && !MayBlock(repair) && screens_[target]->has_fault())
          best = {ToCause(repair, false), {target}};
        tried_all = false;
        break;
      }
      if (removed.size() > best.removed.size()) best = {ToCause(repair, true), std::move(removed)};
    }
    best.cause.searched = subject_.searches && best.cause.verified;
    for (const std::size_t number : best.removed) result_.findings[number].cause = best.cause;
    result_.findings[target].no_cause = tried_all ? NoCause::kNoChangeWorks : NoCause::kOutOfTime;
  }

  [[nodiscard]] std::size_t CountOpen() const {
    return std::ranges::count_if(result_.findings,
                                 [](const ReportedFinding& each) { return !each.cause; });
  }

  bool Passes(std::size_t number, const Repair& repair) {
    std::optional<Screen>& screen = screens_[number];
    if (!screen) screen.emplace(result_.findings[number].witness, keys_[number], budget_);
    return screen->Passes(repair, budget_);
  }

  bool MayRemoveMore(const Repair& repair, std::size_t than) {
    std::size_t count = 0;
    for (std::size_t number = 0; number < keys_.size() && count <= than; ++number) {
      const ReportedFinding& reported = result_.findings[number];
      if (than == 0 || (!reported.cause && IsOfOrder(reported.finding) && Passes(number, repair)))
        ++count;
    }
    return count > than;
  }

  // None if the repair brings a new finding, or a new doubt.
  [[nodiscard]] std::vector<std::size_t> Removed(const Recheck& recheck) const {
    if (!recheck.account) return {};
    const auto& [info, result] = *recheck.account;
    std::set<std::string> left;
    for (const ReportedFinding& reported : result.findings) {
      const auto known =
          std::ranges::find(keys_, *left.insert(KeyOf(info, reported.finding)).first);
      if (known == keys_.end() ||
          (IsError(reported) && !IsError(result_.findings[known - keys_.begin()])))
        return {};
    }
    const auto is_new = [&](const Gap& gap) {
      return gap.fatal &&
             std::ranges::find(result_.gaps, gap.what, &Gap::what) == result_.gaps.end();
    };
    if (recheck.finished && std::ranges::any_of(result.gaps, is_new)) return {};
    std::vector<std::size_t> removed;
    for (std::size_t number = 0; number < keys_.size(); ++number) {
      if (!result_.findings[number].cause && !left.contains(keys_[number]))
        removed.push_back(number);
    }
    return removed;
  }

  const Subject& subject_;
  Result& result_;
  Budget budget_;
  std::vector<std::string> keys_;  // by finding
  std::vector<std::optional<Screen>> screens_;
};

}  // namespace

void FindCauses(const Subject& subject, double most_seconds, Result& result) {
  CauseSearch(subject, most_seconds, result).Run();
}

}  // namespace rmacheck::causes
