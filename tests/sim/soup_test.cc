// Random calls, mostly against the rules: each soup must get a verdict, and replay to its end.
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "checker/check.h"
#include "checker/stepper.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

// "{a|b}" stands for one of its choices, and "@" for a rank.
constexpr std::string_view kSetUp = R"(rmacheck-trace 1
ranks 3
*: init
*: {malloc|alloc_mem} addr=0x1000 size=64
*: {win_create addr=0x1000 size=64|win_allocate addr=0x2000 size=64|win_create_dynamic} new=w
*: win_allocate_shared new=v addr=0x3000 size=16 segments=0x3000,0x3010,0x3020 sizes=16,16,16
*: comm_dup new=c
*: file_open new=f path=a create
*: type_vector new=t count=2 stride=2 old=int
*: type_commit type=t
*: {send_init dest=0|recv_init source=any|barrier_init|ibarrier} request=r
*: {irecv source=null|bcast_init root=0 recv_count=1} request=q
*: mprobe source=null message=m
*: {win_lock_all|win_fence|win_set_info} win=w
)";

const std::vector<std::string_view> kWindowCalls = {
    "*: win_fence win={w|w|v} {|||noprecede|nosucceed|noput|nostore}",
    "{@|*}: {win_post|win_start} win={w|w|v} group={0|1|0,1|0..2} {||nocheck}",
    "{@|*}: {win_complete|win_wait|win_test|win_unlock_all|win_lock_all} win={w|w|v}",
    "@: {win_flush_all|win_flush_local_all|win_sync} win={w|w|v}",
    "@: win_lock win={w|w|v} target={@|@|null} {|exclusive} {|||nocheck}",
    "@: {win_unlock|win_flush|win_flush_local} win={w|w|v} target=@",
    "@: {put|put value=1|get|get fetched=1} win={w|w|v} target=@ disp={0|0|4|0x1000} type=int",
    "@: {rput|rget} win={w|v} target=@ type={int|t} addr={0x1000|0x3000} request={r|q}",
    "@: accumulate win={w|v} target=@ op={sum|replace|max} type=int {|value=1}",
    "@: fetch_and_op win={w|v} target=@ op={sum|no_op} type=int value=1 fetched={0|1|2}",
    "@: compare_and_swap win={w|v} target=@ type=int value=1 compare=0 fetched={0|1}",
    "@: {win_attach size=32|win_detach} win=w addr={0x1000|0x1010}",
};

const std::vector<std::string_view> kMessageCalls = {
    "@: {send|ssend|bsend|isend request=r|issend request=q} dest=@ comm={world|c} {|payload=1}",
    "@: {recv|irecv request=r|probe|mprobe message=m} source={@|any|any from=@} comm={world|c}",
    "@: {recv|irecv request=q} source=any from=@ payload=1 status_ignored",
    "@: sendrecv dest=@ source={@|any}",
    "@: mrecv message=m",
    "{@|*}: {start|wait|test|request_free|request_get_status} request={r|q}",
    "@: {waitall|waitany} requests={r,q|q,q}",
    "*: {barrier|ibarrier request=r|allreduce count=1 recv_count=1} comm={world|c|self}",
    "*: {bcast|reduce|ibcast request=q} root=@ recv_count=1",
};

const std::vector<std::string_view> kFileCalls = {
    "*: {file_sync|file_set_atomicity atomic|file_set_size size=8|file_get_size} file=f",
    "*: file_set_view file=f disp={0|4} etype=int filetype={int|t} {|||from_current}",
    "@: {file_write_at|file_read_at|file_iwrite_at request=r} file=f offset={0|4} type=int",
    "@: {file_write|file_read_shared|file_iwrite_shared request=q} file=f type={int|t}",
    "*: {file_write_ordered|file_write_all_begin|file_write_all_end|file_read_all} file=f",
    "*: {file_read_ordered_begin|file_read_ordered_end|file_iread_all request=r} file=f",
    "*: {file_seek|file_seek_shared} file=f offset={0|2} {|from_end|from_current}",
    "{*: file_open new=f|@: file_open new=f comm=self|@: file_delete} path=a",
};

const std::vector<std::string_view> kCallsWithBytes = {
    "*: win_fence win=w",
    "*: barrier",
    "{@|*}: holds addr={0x1000|0x2000} size={64|64|0x7fffffffffffffff} {|fresh} {|entering}",
    "{@|*}: holds addr=0x1000 size=64 offsets={0|4|-1|63|0,8} {|lengths=2,2} data=01020304",
    "@: {put|put same_data} win=w target=@ type={int|t|long_double} {|data=01020304} {||skipped=2}",
    "@: get win=w target=@ type={int|t} result={01020304|01|0102030405060708}",
    "@: accumulate win=w target=@ op={sum|minloc|lor} type={int|float|short_int} data=010203040506",
    "@: compare_and_swap win=w target=@ type=int value=1 compare=0 result=01000000",
    "@: changed addr=0x1000",
    "@: file_holds path=a size={0|4|64|-1} {|offsets=2} data=01020304 {|entering}",
    "{@|*}: {file_write_all data=01020304|file_read result=0102|file_sync} file=f",
    "{@|*}: {file_write_all file=f opening|enter call=MPI_File_sync|barrier inside}",
    "@: {pwrite|pread|lock_bytes exclusive|unlock_bytes} path=a offset={0|-1} size={0|8|-1}",
    "@: retains calls={0|99} blocks={1|1,1,1,1,1,1,1,1} bytes=8,8,8,8,8,8,8,{8|-8}",
    "@: free addr=0x1000 inside",
};

const std::vector<std::string_view> kEndings = {
    "{@|*}: {win_free win=w|win_free win=v|comm_free comm=c|type_free type=t|file_close file=f}",
    "@: {free|free_mem|reuse|malloc size=8} addr={0x1000|0x2000}",
    "{@|*}: {finalize|finalize|abort|unmodelled call=MPI_Comm_spawn}",
};

class Soup {
 public:
  explicit Soup(unsigned seed) : random_(seed) {
    Append(kSetUp);
    // Calls of one family are more likely to meet.
    const std::vector families = {&kWindowCalls, &kWindowCalls,    &kMessageCalls,
                                  &kFileCalls,   &kCallsWithBytes, &kCallsWithBytes};
    const auto* usual = Pick(families);
    for (unsigned left = random_() % 40; left > 0; --left) {
      const unsigned dice = random_() % 16;
      Append(Pick(dice == 0 ? kEndings : *(dice < 4 ? Pick(families) : usual)));
      Append(random_() % 32 == 0 ? " failed\n" : "\n");
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  template <typename Choice>
  Choice Pick(const std::vector<Choice>& choices) {
    return choices[random_() % choices.size()];
  }

  void Append(std::string_view pattern) {
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] != '{') {
        text_ += pattern[at] == '@' ? static_cast<char>('0' + random_() % 3) : pattern[at];
        continue;
      }
      std::vector<std::string_view> choices;
      while (pattern[at] != '}') {
        const std::size_t begin = at + 1;
        at = pattern.find_first_of("|}", begin);
        choices.push_back(pattern.substr(begin, at - begin));
      }
      Append(Pick(choices));
    }
  }

  std::mt19937 random_;
  std::string text_;
};

TEST(Soups, GetAVerdictAndReplay) {
  constexpr unsigned kSoups = 1500;
  unsigned with_findings = 0;
  for (unsigned seed = 0; seed < kSoups; ++seed) {
    const Soup soup(seed);
    SCOPED_TRACE(soup.text());
    ASSERT_NO_THROW({
      const std::unique_ptr<Trace> trace = ParseText(soup.text(), "soup");
      const Result result = Check(*trace);
      with_findings += result.findings.empty() ? 0 : 1;
      for (const ReportedFinding& reported : result.findings) {
        EXPECT_FALSE(reported.finding.sides.empty()) << reported.finding.message;
        ParseText(reported.witness, "witness");
      }
      EXPECT_GT(Replay(*trace, {.contents = ByteRange{0, 64}},
                       [](const ReplayStep& /*step*/) { return true; })
                    .steps,
                0);
    });
  }
  EXPECT_GT(with_findings, kSoups / 2);
  EXPECT_LT(with_findings, kSoups);
}

}  // namespace
}  // namespace rmacheck
