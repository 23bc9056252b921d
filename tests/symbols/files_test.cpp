// Loading files, finding their debug files and sources, and surviving damage.
#include "tests/support/files.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <mutex>
#include <random>

#include "model/error.h"
#include "symbols/address_space.h"
#include "symbols/binary.h"
#include "symbols/lookup.h"
#include "symbols/program_file.h"
#include "symbols/unwind/call_frame_info.h"
#include "symbols/unwinder.h"
#include "tests/support/fake_memory.h"
#include "tests/support/process.h"
#include "tests/symbols/sample.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;
using namespace symbols;

TEST(BinaryCache, SharesFilesAndNames) {
  BinaryCache library;
  const std::string path = fixture("symbols/calls_lld");
  const LoadedFile* const file = load(library, path, Sample::bias);
  EXPECT_EQ(file->module().bias, Sample::bias);
  EXPECT_THAT(run({"readelf", "-n", path}).out, HasSubstr("ID: " + file->module().build_id + '\n'));
  EXPECT_EQ(load(library, path, Sample::bias), file);
  EXPECT_EQ(&load(library, path, 2 * Sample::bias)->binary(), &file->binary());

  const std::string image = read_file(path);
  EXPECT_NE(library.load("image", {image.begin(), image.end()}, {0x10000}), nullptr);
  EXPECT_EQ(library.load("text", {'h', 'i'}, {0x10000}), nullptr);

  EXPECT_EQ(library.name("a").id, 0);
  EXPECT_EQ(library.name("b").id, 1);
  EXPECT_EQ(&library.name("a"), &library.name(std::string("a")));
}

TEST(AddressSpace, ACopyChangesAlone) {
  const Sample sample("calls");
  const Address main = sample.address_of("main");
  AddressSpace parent(DebugInfoUse::executable);
  EXPECT_TRUE(parent.add(*sample));
  EXPECT_FALSE(parent.add(*sample));
  AddressSpace child = parent;
  child.remove(*sample);
  EXPECT_EQ(child.describe(main).loc, "");
  EXPECT_EQ(parent.file_at(sample.address_of("way_back")), &*sample) << ".bss is part of it";
  EXPECT_EQ(parent.describe(main).src, "");
  parent.use_debug_info(*sample);
  EXPECT_EQ(parent.describe(main).src, "calls.c:51");
  EXPECT_EQ(parent.global_at({1}, main).range, (AddressRange{{}, sample->module().range.start}));
}

class DebugFile : public Test {
 protected:
  // Strips a fixture into "a b/program", with a link to its debug file, which goes to `place`.
  void split(const std::string& name, const std::string& place) {
    leaf = Sample(name).address_of("leaf");
    ASSERT_EQ(run_shell(fmt::format("mkdir -p 'a b' \"$(dirname '{1}')\" && "
                                    "objcopy --only-keep-debug '{0}' program.debug && "
                                    "objcopy -S --add-gnu-debuglink=program.debug '{0}' "
                                    "'a b/program' && mv program.debug '{1}'",
                                    fixture("symbols/" + name), place),
                        {.folder = folder.path()})
                  .status,
              0);
  }
  std::string leaf_name(const std::string& root = "") const {
    const Sample sample(folder / "a b/program", root);
    const CodeLocation place = sample.describe(leaf);
    return place.function ? place.loc + ' ' + place.src : "";
  }

  TempFolder folder;
  Address leaf;
};

TEST_F(DebugFile, IsFoundByItsLinkAndCheckedByItsBuildId) {
  split("calls", "a b/.debug/program.debug");
  EXPECT_EQ(leaf_name(), "leaf+0x0 calls.c:15");
  write_file(folder / "a b/.debug/program.debug", read_file(fixture("symbols/calls_ibt")));
  EXPECT_EQ(leaf_name(), "");
}

TEST_F(DebugFile, IsCheckedByItsChecksumWithoutABuildId) {
  split("calls_no_id", "a b/program.debug");
  EXPECT_EQ(leaf_name(), "leaf+0x0 calls.c:15");
  write_file(folder / "a b/program.debug", read_file(folder / "a b/program.debug") + '\n');
  EXPECT_EQ(leaf_name(), "");
}

TEST_F(DebugFile, IsFoundByBuildIdUnderAnotherRoot) {
  const std::string id = Sample("calls")->module().build_id;
  split("calls",
        fmt::format("root/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2)));
  EXPECT_EQ(leaf_name(), "");
  EXPECT_EQ(leaf_name(folder / "root"), "leaf+0x0 calls.c:15");
}

TEST(SourceFiles, GivePlainLinesOfRegularFilesOnly) {
  const TempFolder folder;
  write_file(folder / "a.c", "\xef\xbb\xbfone\r\n\r\nthree");
  ASSERT_EQ(::mkfifo((folder / "fifo.c").c_str(), 0600), 0);
  SourceFiles sources("");
  const SourcePath path{"a.c", folder / "a.c"};
  EXPECT_THAT(sources.line({&path, 1}), ::testing::Pointee(FieldsAre("a.c:1", "one")));
  EXPECT_THAT(sources.line({&path, 3}), ::testing::Pointee(FieldsAre("a.c:3", "three")));
  EXPECT_EQ(sources.line({&path, 1}), sources.line({&path, 1}));
  EXPECT_EQ(sources.line({&path, 4}), nullptr);
  for (const SourcePath& other : {SourcePath{"b", folder / "fifo.c"}, {"c", "/dev/zero"}})
    EXPECT_EQ(sources.line({&other, 1}), nullptr);
}

// gcc and clang count lines so.
TEST(SourceFiles, EndALineAtALoneCarriageReturnToo) {
  const TempFolder folder;
  write_file(folder / "a.c", "one\r\tcaf\xe9\r\n\nfour\r");
  SourceFiles sources("");
  const SourcePath path{"a.c", folder / "a.c"};
  EXPECT_THAT(sources.line({&path, 2}), ::testing::Pointee(FieldsAre("a.c:2", "\tcaf\xe9")));
  EXPECT_THAT(sources.line({&path, 4}), ::testing::Pointee(FieldsAre("a.c:4", "four")));
  EXPECT_EQ(sources.line({&path, 5}), nullptr);
}

TEST(ProgramFile, TellsWhatAFileIsFor) {
  EXPECT_THAT(identify(fixture("symbols/calls_32")), Optional(FieldsAre(Architecture::x86_32, _)));
  EXPECT_THAT(identify(fixture("symbols/calls_static")),
              Optional(FieldsAre(Architecture::x86_64, "x86-64")));
  const TempFolder folder;
  std::string bytes = read_file(fixture("symbols/calls"));
  bytes[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(EM_AARCH64);
  write_file(folder / "arm", bytes);
  write_file(folder / "text", "#!/bin/sh\n");
  EXPECT_FALSE(identify(folder / "arm")->architecture);
  EXPECT_FALSE(identify(folder / "text"));
  for (const auto& [name, cause] :
       {std::pair{"arm", "AARCH64"}, {"text", "not an ELF file"}, {"missing", "No such file"}})
    EXPECT_THAT([path = folder / name] { read_code(path); },
                ThrowsMessage<Error>(HasSubstr(cause)));
}

// libunwind has its own _Unwind_Resume. If it came first, this throw would abort in pthread_once.
TEST(Libunwind, LeavesOurOwnExceptionsAlone) {
  std::once_flag once;
  EXPECT_THROW(std::call_once(once, [] { throw Error("thrown"); }), Error);
}

// Asks everything about a file, and returns how many addresses had a line.
size_t ask_everything(const LoadedFile& file, const std::vector<Address>& code) {
  AddressSpace space;
  space.add(file);
  Unwinder unwinder;
  FakeMemory memory;
  Registers registers;
  registers[Register::rsp] = registers[Register::rbp] = 0x1000;
  for (size_t slot = 0; slot < 16; ++slot) memory.put(0x1000 + 8 * slot, code[slot * 7].value);
  size_t with_line = 0;
  for (const Address address : code) {
    with_line += !space.describe(address).src.empty();
    registers.rip = address;
    EXPECT_FALSE(unwinder.backtrace(space, registers, memory, Architecture::x86_64).empty());
  }
  for (Address at = code[0]; at < code[0] + 0x4000; at = at + 16) {
    space.global_at(at, code.back());
    space.name_at(at);
  }
  const LoadedFile* const files[] = {&file};
  near_names(files, "aera");
  find_main(file);
  find_location(file, parse_location("names.cpp:47"));
  is_inlined(file, "middle");
  file.declaration("printf", code.back());
  return with_line;
}

TEST(DamagedFile, CostsNamesAndNothingElse) {
  const TempFolder folder;
  std::mt19937 random(UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  for (const char* const name : {"names_O2", "names_clang"}) {
    const Sample sample(name);
    const std::vector<Address> code = sample.instructions();
    const size_t whole = ask_everything(*sample, code);
    const std::string original = read_file(sample.path());
    const ElfFile& elf = sample->binary().file();
    std::vector<std::pair<size_t, size_t>> parts = {
        {0, 1024}, {elf.header().e_shoff, original.size() - elf.header().e_shoff}};
    for (const Section& section : elf.sections())
      if (section.bytes().size() > 64)
        parts.emplace_back(section.header.sh_offset, section.bytes().size());

    size_t costly = 0;
    for (size_t round = 0; round < 4 * parts.size(); ++round) {
      const auto [start, size] = parts[round % parts.size()];
      std::string bytes = original;
      for (size_t count = 1 << random() % 6; count > 0; --count)
        bytes[start + random() % size] = static_cast<char>(random());
      write_file(folder / "damaged", bytes);
      BinaryCache library;
      if (const LoadedFile* const file = load(library, folder / "damaged", Sample::bias))
        costly += ask_everything(*file, code) < whole;
    }
    EXPECT_GT(costly, 0);
  }
}

TEST(DamagedFile, WithoutSectionsCostsNamesAndNothingElse) {
  const TempFolder folder;
  std::mt19937 random(UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  const Sample sample("names_O2");
  const std::vector<Address> code = sample.instructions();
  const ElfFile& elf = sample->binary().file();
  const std::string original = read_file(sample.path()).substr(0, elf.header().e_shoff);
  size_t named = 0;
  constexpr size_t rounds = 200;
  for (size_t round = 0; round < rounds; ++round) {
    // The first segment has the program headers, the dynamic symbols and the relocations.
    const GElf_Phdr& part = round % 2 ? elf.segments()[0] : *elf.segment_of_type(PT_DYNAMIC);
    std::string bytes = original;
    for (size_t count = 1 << random() % 6; count > 0; --count)
      bytes[part.p_offset + random() % part.p_filesz] = static_cast<char>(random());
    write_file(folder / "damaged", bytes);
    BinaryCache library;
    if (const LoadedFile* const file = load(library, folder / "damaged", Sample::bias)) {
      ask_everything(*file, code);
      named += file->binary().linkage().slot_of("printf").has_value();
    }
  }
  EXPECT_THAT(named, AllOf(Gt(0), Lt(rounds)));
}

// libdw would fill 1.6 GB for it.
TEST(DamagedFile, LosesAFrameRuleThatNamesAWildRegister) {
  for (const char* const name : {"wild_cfi", "wild_debug_frame"}) {
    const Sample sample(name);
    const auto row_in = [&](const char* function) {
      return sample->binary().frames().row_at(sample->to_elf(sample.address_of(function) + 4));
    };
    EXPECT_TRUE(row_in("main")) << name;
    EXPECT_FALSE(row_in("wild")) << name;
  }
}

// Under LeakSanitizer this also shows that no section is lost track of.
TEST(CallFrameInfo, IsFoundByItsSegmentIfItsSectionHasNoName) {
  const TempFolder folder;
  ASSERT_EQ(run({"objcopy", "--rename-section", ".eh_frame=.other", fixture("symbols/calls_no_cfi"),
                 folder / "program"})
                .status,
            0);
  const Sample sample(folder / "program");
  EXPECT_TRUE(sample->binary().frames().row_at(sample->to_elf(sample.address_of("_start"))));
}

TEST(CallFrameInfo, OfTheCLibraryIsAllAccepted) {
  const Sample libc("/lib/x86_64-linux-gnu/libc.so.6");
  const CallFrameInfo& frames = libc->binary().frames();
  EXPECT_GT(frames.entries().pieces().size(), 1000);
  for (const auto& piece : frames.entries().pieces())
    ASSERT_TRUE(frames.row_at(piece.range.start)) << piece.range.start.value;
}

TEST(DamagedFile, MayBeTruncatedWhileItIsLoaded) {
  const TempFolder folder;
  write_file(folder / "program", read_file(fixture("symbols/names")));
  const Sample sample(folder / "program");
  const std::vector<Address> code = sample.instructions();
  std::filesystem::resize_file(folder / "program", 0);
  EXPECT_EQ(ask_everything(*sample, code), 0);
}

TEST(DamagedFile, MayHaveItsSplitDwarfTruncatedWhileItIsLoaded) {
  const TempFolder folder;
  write_file(folder / "a.c", "int first(int one) { return one; }\nint main(int two) {}\n");
  ASSERT_EQ(
      run_shell("gcc -g -gsplit-dwarf -c a.c && gcc a.o -o program", {.folder = folder.path()})
          .status,
      0);
  const Sample sample(folder / "program");
  EXPECT_EQ(sample.function("first").parameters.at(0).name, "one");
  std::filesystem::resize_file(folder / "a.dwo", 0);
  EXPECT_EQ(sample.function("main").parameters.at(0).name, "two");
}

}  // namespace
}  // namespace ripwalk::testing
