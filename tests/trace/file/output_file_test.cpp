#include "trace/file/output_file.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include "model/error.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "trace/file/input_file.h"

namespace ripwalk::trace {
namespace {

using namespace ripwalk::testing;
using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;

  Pipe() {
    int ends[2];
    require(::pipe2(ends, O_CLOEXEC) == 0, "a pipe can be made");
    read_end = Descriptor(ends[0]);
    write_end = Descriptor(ends[1]);
  }
};

class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { ::setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

// Lines that come in two pieces and hardly compress.
void write_lines(OutputFile& file) {
  for (uint64_t i = 0, noise = 1; i < 1'000'000; ++i) {
    file.write("line ");
    file.write(std::to_string(noise = noise * 6364136223846793005 + 1) + "\n");
  }
}

class Output : public ::testing::Test {
 protected:
  TempFolder folder_;
  std::string path_ = folder_ / "out";
};

TEST_F(Output, ReplacesAFileAndMakesItPrivate) {
  write_file(path_, "something longer\n");
  ::chmod(path_.c_str(), 0644);
  OutputFile file({.path = path_});
  EXPECT_EQ(::fcntl(file.descriptor(), F_GETFD), FD_CLOEXEC);
  file.write("new\n");
  file.close();
  EXPECT_EQ(read_file(path_), "new\n");
  EXPECT_EQ(std::filesystem::status(path_).permissions(), std::filesystem::perms(0600));
}

TEST_F(Output, ACommandThatFailsEarlyChangesNothing) {
  OutputFile({.path = path_}).write("header\n");
  EXPECT_FALSE(file_exists(path_));
  write_file(path_, "precious");
  OutputFile({.path = path_}).write("header\n");
  EXPECT_EQ(read_file(path_), "precious");
}

TEST_F(Output, RefusesAnInputUnderAnotherName) {
  write_file(folder_ / "input", "precious");
  std::filesystem::create_hard_link(folder_ / "input", path_);
  EXPECT_THAT([&] { OutputFile({.path = path_, .protected_paths = {folder_ / "input"}}); },
              ThrowsMessage<Error>(HasSubstr("refusing to overwrite")));
  EXPECT_EQ(read_file(path_), "precious");
}

TEST_F(Output, StopsBetweenLinesWithRoomForTheEnd) {
  for (const char* name : {"plain", "packed.zst"}) {
    {
      const FileSizeLimit limit(300'000);
      OutputFile file({.path = folder_ / name});
      EXPECT_THAT([&] { write_lines(file); }, ThrowsMessage<Error>(HasSubstr("almost filled")));
      file.write("end\n");
      file.close();
    }
    const auto lines = lines_of(run({"zstdcat", "-f", folder_ / name}).out);
    EXPECT_GT(lines.size(), 5000);
    EXPECT_EQ(lines.back(), "end");
  }
}

TEST_F(Output, AdvisesTheStoreOnlyForText) {
  const FileSizeLimit limit(300'000);
  OutputFile text({.path = folder_ / "text"});
  EXPECT_THAT([&] { write_lines(text); }, ThrowsMessage<Error>(HasSubstr("write a .rip file")));
  OutputFile binary({.path = folder_ / "binary"});
  EXPECT_THAT([&] { binary.write_whole(std::string(290'000, 0)); },
              ThrowsMessage<Error>(::testing::EndsWith("make room, or trace less")));
}

// Lines that come faster than they are compressed, and don't shrink, keep the queue full.
TEST_F(Output, LeavesRoomForAllThatWaitsToBeCompressed) {
  std::mt19937 random(1);
  std::string noise(1 << 20, 0);
  for (char& byte : noise) byte = static_cast<char>(random());
  for (rlim_t size = 100'000; size < 400'000; size += 30'000) {
    {
      const FileSizeLimit limit(size);
      OutputFile file({.path = path_ + ".zst"});
      const auto write_noise = [&] {
        for (size_t at = 0; at < noise.size(); at += 500) file.write(noise.substr(at, 500) + '\n');
      };
      ASSERT_THAT(write_noise, ThrowsMessage<Error>(HasSubstr("almost filled")));
      file.write("end\n");
      file.close();
    }
    EXPECT_EQ(lines_of(run({"zstdcat", path_ + ".zst"}).out).back(), "end");
  }
}

TEST_F(Output, KeepsWholeLinesWhenTheDiskFillsWithoutWarning) {
  std::signal(SIGXFSZ, SIG_IGN);
  {
    OutputFile file({.path = path_});
    file.write("first\n");
    file.flush();
    const FileSizeLimit limit(1000);
    EXPECT_THAT([&] { write_lines(file); }, ThrowsMessage<Error>(HasSubstr("make room")));
    file.write("end\n");
    file.close();
  }
  EXPECT_EQ(read_file(path_), "first\n");
}

TEST_F(Output, FlushedLinesCanBeDecompressedBeforeTheEnd) {
  OutputFile file({.path = path_ + ".zst"});
  file.write("early\n");
  file.flush();
  for (int i = 0; i < 3000 && read_file(path_ + ".zst").empty(); ++i)
    std::this_thread::sleep_for(10ms);
  const Outcome unpacked = run({"zstdcat", path_ + ".zst"});
  EXPECT_EQ(unpacked.out, "early\n");
  EXPECT_EQ(unpacked.status, 0);
}

TEST(OutputStream, AClosedPipeIsOneError) {
  std::signal(SIGPIPE, SIG_IGN);
  Pipe pipe;
  pipe.read_end = {};
  OutputFile file({.default_stream = pipe.write_end.get()});
  EXPECT_THAT([&] { write_lines(file); }, ThrowsMessage<Error>(HasSubstr("closed the pipe")));
  file.write("end\n");
  EXPECT_NO_THROW(file.close());
  std::signal(SIGPIPE, SIG_DFL);
}

TEST(OutputStream, GivesUpOnABlockedPipeAndLeavesItsFlags) {
  const Pipe pipe;
  OutputFile file({.default_stream = pipe.write_end.get(), .patience = [] { return 100ms; }});
  EXPECT_THAT([&] { write_lines(file); }, ThrowsMessage<Error>(HasSubstr("blocked for 0.1 s")));
  EXPECT_EQ(::fcntl(pipe.write_end.get(), F_GETFL) & O_NONBLOCK, 0);
}

TEST(OutputStream, ASignalBreaksABlockedWrite) {
  static std::atomic<bool> interrupted;
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  ::sigaction(SIGALRM, &action, nullptr);
  const Pipe pipe;
  OutputFile file({.default_stream = pipe.write_end.get(),
                   .patience = [] { return interrupted ? std::optional(100ms) : std::nullopt; }});
  ::ualarm(100'000, 100'000);
  EXPECT_THAT([&] { write_lines(file); }, ThrowsMessage<Error>(HasSubstr("blocked")));
  ::ualarm(0, 0);
}

TEST(InputStream, APipeCanBeReadTwiceOnRequest) {
  Pipe pipe;
  ASSERT_EQ(::write(pipe.write_end.get(), "abcdef", 6), 6);
  InputFile input("/proc/self/fd/" + std::to_string(pipe.read_end.get()), Passes::several);
  ASSERT_EQ(::write(pipe.write_end.get(), "gh", 2), 2);
  pipe.write_end = {};
  for (int pass = 0; pass < 2; ++pass) {
    input.rewind();
    std::string all;
    std::array<char, 3> piece{};
    while (const size_t size = input.read(piece)) all.append(piece.data(), size);
    EXPECT_EQ(all, "abcdefgh");
  }
}

}  // namespace
}  // namespace ripwalk::trace
