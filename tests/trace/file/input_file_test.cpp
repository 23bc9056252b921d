#include "trace/file/input_file.h"

#include <gmock/gmock.h>

#include "model/error.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "trace/file/output_file.h"

namespace ripwalk::trace {
namespace {

using namespace ripwalk::testing;

class CompressedInput : public ::testing::Test {
 protected:
  // False after an Error. Either way `given_` is all that came out.
  bool read(const std::string& packed) {
    write_file(path_, packed);
    given_.clear();
    try {
      InputFile input(path_, Passes::one);
      std::array<char, 4096> piece{};
      while (const size_t size = input.read(piece)) given_.append(piece.data(), size);
      was_cut_ = input.ended_in_frame();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  std::string packed_by_ripwalk(const std::string& text) {
    OutputFile file({.path = path_});
    file.write(text);
    file.close();
    return read_file(path_);
  }

  static std::string numbers(int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += std::to_string(i * 7919L) + '\n';
    return text;
  }

  TempFolder folder_;
  std::string path_ = folder_ / "t.zst";
  std::string given_;
  bool was_cut_ = false;
};

TEST_F(CompressedInput, NoFlippedBitChangesWhatComesOut) {
  const std::string text = numbers(40);
  const std::string once = packed_by_ripwalk(text);
  EXPECT_EQ(run({"zstdcat"}, {.input = once}).out, text);
  // Without its magic number a file is taken for plain text, and refused as no trace.
  for (size_t bit = 32; bit < 16 * once.size(); ++bit) {
    std::string packed = once + once;
    packed[bit / 8] ^= static_cast<char>(1 << bit % 8);
    if (read(packed))
      EXPECT_EQ(given_, text + text) << "bit " << bit;
    else
      EXPECT_TRUE((text + text).starts_with(given_)) << "bit " << bit;
  }
}

TEST_F(CompressedInput, ALongFrameIsCheckedBeforeAnyOfItComesOut) {
  const std::string text = numbers(3'000'000);
  std::string packed = run({"zstd", "-1"}, {.input = text}).out;
  ASSERT_TRUE(read(packed + packed));
  EXPECT_TRUE(given_ == text + text);
  packed.back() ^= 1;
  EXPECT_FALSE(read(packed));
  EXPECT_EQ(given_.size(), 0);
}

TEST_F(CompressedInput, ACutFrameIsLeftOut) {
  const std::string text = numbers(100'000);
  const std::string packed = run({"zstd"}, {.input = text}).out;
  ASSERT_TRUE(read(packed + packed.substr(0, packed.size() - 1)));
  EXPECT_TRUE(given_ == text);
  EXPECT_TRUE(was_cut_);
}

}  // namespace
}  // namespace ripwalk::trace
