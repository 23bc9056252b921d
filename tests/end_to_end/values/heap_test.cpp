#include "tests/end_to_end/values/recording.h"

namespace ripwalk::testing {
namespace {

const std::string probe = "blocks.c:26";

struct Way {
  std::string name;
  std::string program;
  Words how;
};

void PrintTo(const Way& way, std::ostream* out) { *out << way.name; }

class HeapBlocks : public ::testing::TestWithParam<Way> {};

TEST_P(HeapBlocks, HaveTheirSizesTypesAndLines) {
  const Recording trace({fixture("values/" + GetParam().program)}, GetParam().how);
  ASSERT_EQ(trace.outcome.status, 0) << trace.outcome.err;
  const Json heap = trace.json("state", {probe})["heap"];
  const auto reached_by = [&](const std::string& variable) {
    for (const Json& block : heap.items())
      for (const Json& name : block["reached_by"].items())
        if (name.text() == variable) return block;
    throw std::runtime_error("no block is reached by " + variable);
  };
  const auto expect_block = [&](const std::string& variable, int64_t size, const std::string& type,
                                const std::string& comment) {
    const Json block = reached_by(variable);
    EXPECT_EQ(block["size"].number(), size) << variable;
    EXPECT_EQ(block["type"].text(), type) << variable;
    EXPECT_EQ(block["allocated"]["src"].text(), line_in("blocks.c", comment)) << variable;
    EXPECT_EQ(block.has("freed"), variable == "old_squares") << variable;
  };
  expect_block("root", GetParam().program == "blocks_32" ? 12 : 24, "Tree", "a node");
  expect_block("squares", 160, "int", "more squares");
  expect_block("old_squares", 8, "int", "the first squares");
  expect_block("name", 8, "char", "the name");
  expect_block("aligned", 100, "", "aligned");
  EXPECT_EQ(reached_by("old_squares")["freed"]["src"].text(), line_in("blocks.c", "more squares"));
  EXPECT_EQ(heap.size(), 8U);

  Json node = reached_by("root");
  for (const uint64_t key : {8, 9}) {
    node = heap[item_with(node["fields"], "name", "right")["block"].number()];
    EXPECT_EQ(item_with(node["fields"], "name", "key")["value"].hex(), key);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Allocators, HeapBlocks,
    ::testing::Values(Way{"folded", "blocks", {"run", "--engine", "step"}},
                      Way{"folded_in_bursts", "blocks", {"run", "--engine", "burst"}},
                      Way{"stepped", "blocks", {"run", "--libs", "--engine", "step"}},
                      Way{"packed", "blocks", {"record", "--engine", "burst"}},
                      Way{"linked_in", "blocks_static", {"record"}},
                      Way{"folded_32", "blocks_32", {"run"}},
                      Way{"stepped_32", "blocks_32", {"run", "--libs"}}),
    [](const auto& way) { return way.param.name; });

TEST(Heap, IsNamedThroughItsPointers) {
  const Recording trace({fixture("values/blocks")}, {"run"});
  EXPECT_THAT(trace.text("show", {}),
              AllOf(HasSubstr("tree->key: 0 → 5"), HasSubstr("squares[3]"),
                    HasSubstr("from root->right->right->key"), HasSubstr("from *name"),
                    HasSubstr("from *old_squares in a freed block")));
}

TEST(UnionMembers, AreTheOnesThatTheLineNames) {
  const Recording trace({fixture("values/unions")}, {"run"});
  EXPECT_THAT(trace.text("show", {}),
              AllOf(HasSubstr("token->as.number"), HasSubstr("token->as.text"),
                    HasSubstr("local.as.text"), Not(HasSubstr("local.as.number"))));
}

TEST(Heap, IsDrawnWithArrows) {
  const Recording trace({fixture("walkthroughs/list")}, {"run"});
  EXPECT_THAT(
      trace.text("state", {"list.c:25"}),
      AllOf(HasSubstr("#1 16-byte Node ← list"), HasSubstr("next (Node *) → #2 (freed)"),
            HasSubstr("freed at list.c:24 in main"), HasSubstr("allocated at list.c:9 in push")));
}

TEST(Expressions, FollowPointers) {
  const Recording trace({fixture("values/blocks")}, {"run"});
  const std::pair<const char*, uint64_t> expected[] = {{"root->right->right->key", 9},
                                                       {"(*root).left->key", 2},
                                                       {"root[0].key", 5},
                                                       {"squares[3]", 9},
                                                       {"*name", 'r'},
                                                       {"greeting[4]", 'o'},
                                                       {" root -> left -> key ", 2}};
  for (const auto& [place, value] : expected)
    EXPECT_EQ(trace.json("why", {probe, place})["value"].hex(), value) << place;
  EXPECT_THAT(
      trace.text("state", {probe, "--memory", "root->right->right"}),
      HasSubstr("16 bytes into a 24-byte Tree, allocated at " + line_in("blocks.c", "a node")));
}

TEST(Expressions, SayWhereTheyLeadNowhere) {
  const Recording trace({fixture("values/blocks")}, {"run"});
  const std::pair<const char*, const char*> expected[] = {
      {"root->left->left->key", "root->left->left is a null pointer"},
      {"root->middle", "has no member 'middle'; it has key, left, right"},
      {"greeting[16]", "has 16 elements"},
      {"*root->key", "is no pointer"},
      {"*aligned", "points to no type"},
      {"root->", "is no place"},
      {"root + 1", "is no place"},
      {"((root)", "is no place"}};
  for (const auto& [place, words] : expected)
    expect_refusal(trace.ask("why", {probe, place}), 2, {words});
  expect_refusal(trace.ask("why", {"blocks.c:2", "root"}), 2, {"no step", "blocks.c:2"});
}

class FoldedValues : public EngineTest {};

TEST_P(FoldedValues, AreKeptUpToTheirLimit) {
  const SavedTrace trace(with_engine(), {fixture("values/blocks")});
  EXPECT_THAT(trace.text("show"), HasSubstr("greeting=\"hello\""));
  const Json memory =
      trace.json("state", {probe, "--memory", "greeting", "--memory", "long_text"})["memory"];
  EXPECT_THAT(memory[0]["bytes"].text(), StartsWith("68656c6c6f00"));
  std::string expected;
  for (size_t i = 0; i < 2000; ++i) expected += i < 1024 ? "78" : "??";
  EXPECT_EQ(memory[1]["bytes"].text(), expected);
}

INSTANTIATE_FOR_EACH_ENGINE(FoldedValues);

}  // namespace
}  // namespace ripwalk::testing
