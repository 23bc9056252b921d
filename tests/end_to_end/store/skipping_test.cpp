// A question decodes only the chunks that can matter to it.
#include <gmock/gmock.h>

#include "analysis/filters/excerpt.h"
#include "analysis/origins/lookback.h"
#include "analysis/origins/origins.h"
#include "tests/end_to_end/store/store.h"
#include "tests/support/capturing_sink.h"
#include "trace/trace_reader.h"

namespace ripwalk::testing {
namespace {

class Skipping : public StoreTest {
 protected:
  void SetUp() override {
    jsonl_ = record("t.jsonl", {}, {fixture("store/long_loop")});
    rip_ = saved("t.rip", converted(jsonl_, {.steps = 100}));
    store_ = std::make_unique<trace::RipReader>(
        std::make_unique<trace::InputFile>(rip_, trace::Passes::one));
    store_->on_chunk([this](uint64_t) { ++decoded_; });
    ASSERT_GT(store_->chunks().size(), 100U);
  }

  // A step near the end of the loop.
  static constexpr uint64_t late = 11'000;

  std::string jsonl_;
  std::string rip_;
  std::unique_ptr<trace::RipReader> store_;
  size_t decoded_ = 0;
};

TEST_F(Skipping, WhyPassesOverCodeThatLeavesItsRegisterAlone) {
  const analysis::Explanation answer = analysis::find_origins(*store_, {{late}, "r15"});
  ASSERT_EQ(answer.chain.links.size(), 1U);
  EXPECT_EQ(answer.chain.links[0].kind, analysis::Link::Kind::constant);
  EXPECT_EQ(answer.chain.links[0].made.value[0], 77);
  EXPECT_LT(decoded_, 8U);
}

TEST_F(Skipping, SearchesThatShareALookbackFindWhatEachWouldAlone) {
  const auto links_of = [](analysis::Lookback& lookback, uint64_t step, size_t chunks_left) {
    analysis::SearchTarget target = lookback.end();
    target.step = step;
    target.places = {*analysis::parse_register("r14")};
    std::vector<std::pair<uint64_t, uint64_t>> found;
    for (const analysis::Link& link : lookback.search(target, {}, chunks_left).links)
      found.emplace_back(link.step, link.repeats);
    return found;
  };
  const trace::ChunkHeader chunk = store_->chunks()[store_->chunk_of(late)];
  analysis::Lookback shared(*store_, {chunk.end_step() - 1});
  EXPECT_FALSE(shared.covers(chunk.first_step - 1));
  EXPECT_FALSE(shared.covers(chunk.end_step()));
  for (uint64_t step = chunk.first_step; step < chunk.end_step(); step += 11)
    for (const size_t chunks : {size_t{1}, SIZE_MAX}) {
      ASSERT_TRUE(shared.covers(step));
      analysis::Lookback alone(*store_, {step});
      const auto expected = links_of(alone, step, chunks);
      ASSERT_FALSE(expected.empty());
      EXPECT_EQ(links_of(shared, step, chunks), expected) << step;
    }
}

TEST_F(Skipping, ShowPassesOverChunksWithoutItsVariableOrRegister) {
  const analysis::Place r15 = *analysis::parse_register("r15");
  for (const analysis::Selection& selection :
       {analysis::Selection{.variables = {"early"}}, analysis::Selection{.registers = {r15}}}) {
    decoded_ = 0;
    CapturingSink some;
    analysis::copy_excerpt(*store_, selection, some);
    EXPECT_LE(decoded_, 3U);
    CapturingSink all;
    const auto whole = trace::open_trace(jsonl_);
    analysis::copy_excerpt(*whole, selection, all);
    EXPECT_GE(some.steps().size(), 1U);
    EXPECT_EQ(some.steps().size(), all.steps().size());
  }
}

// Other threads replay these chunks, each with a reader of its own.
TEST_F(Skipping, WhyFollowsACounterThroughEveryChunkOfAPipe) {
  const Outcome piped = run({"sh", "-c", R"(cat "$1" | "$0" why - "$2" r14)", ripwalk_path(), rip_,
                             std::to_string(late)});
  EXPECT_THAT(piped.out, ::testing::ContainsRegex("and 3,6.. times before"));
  expect_same_text(piped.out, run_ripwalk({"why", jsonl_, std::to_string(late), "r14"}).out);
}

}  // namespace
}  // namespace ripwalk::testing
