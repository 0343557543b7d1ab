// Damaged cubins and listings get an error of ours.
#include <gmock/gmock.h>

#include "base/files.h"
#include "isa/sass/decode.h"
#include "isa/sass/extract.h"
#include "isa/sass/resources.h"
#include "isa/sass/support.h"

namespace warpglass::sass {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

auto refuses(const char* words) {
  return ThrowsMessage<base::Error>(HasSubstr(words));
}

const std::string& whole() {
  static const std::string bytes = base::read_file(WARPGLASS_CUBINS "/crowded.cubin");
  return bytes;
}

constexpr const char* kKernel = "reads_neighbours";

// Cuts the kernel out of a module whose section headers were changed.
auto extracting(const std::function<void(const std::string& name, Elf64_Shdr&)>& change) {
  std::string bytes = whole();
  const ElfFile elf(bytes);
  for (std::size_t index = 1; index < elf.sections.size(); ++index) {
    Elf64_Shdr header = elf.sections[index].header;
    change(elf.sections[index].name, header);
    std::memcpy(&bytes[elf.header.e_shoff + index * sizeof header], &header, sizeof header);
  }
  return [bytes] { CubinKernel(extract_kernel(bytes, kKernel), kKernel); };
}

TEST(SassDamage, ASmallFileCannotStandForAHugeOne) {
  EXPECT_NO_THROW(extracting([](auto&, auto&) {})());
  EXPECT_THAT(extracting([](auto&, auto& header) { header.sh_addralign = std::uint64_t{1} << 40; }),
              refuses("far larger than the file"));
  const auto overlap = [](const std::string& name, Elf64_Shdr& header) {
    if (!name.starts_with(".nv.") && !name.starts_with(".text.")) return;
    header.sh_offset = 0;
    header.sh_size = whole().size();
  };
  EXPECT_THAT(extracting(overlap), refuses("far larger than the file"));
}

TEST(SassDamage, TablesAndCodeMustBeWhole) {
  for (const char* table : {".symtab", ".strtab", ".shstrtab"}) {
    const auto as_code = [&](const std::string& name, Elf64_Shdr& header) {
      if (name == table) header.sh_flags |= SHF_EXECINSTR;
    };
    EXPECT_THAT(extracting(as_code), refuses("its tables")) << table;
  }
  for (const Elf64_Xword size : {0, 24}) {
    const auto cut = [&](const std::string& name, Elf64_Shdr& header) {
      if (name.starts_with(".text.")) header.sh_size = size;
    };
    EXPECT_THAT(extracting(cut), refuses("a function is cut short"));
  }
  std::string bytes = whole();
  bytes.replace(offsetof(Elf64_Ehdr, e_phnum), 2, "\xff\xff");
  EXPECT_THAT([&] { ElfFile{bytes}; }, refuses("too many segments"));
}

// A kernel of `text` and an exit, after the line `before` and with the line `after`.
Kernel decoded(const std::string& text, const std::string& before = {},
               const std::string& after = {}) {
  static const std::string module = extract_kernel(whole(), kKernel);
  CubinKernel cubin(module, kKernel);
  cubin.parts[0] = {.section = cubin.parts[0].section, .bytes = 2 * kInstructionBytes};
  cubin.elf.sections[cubin.parts[0].section].data = bytes_of<Word>({op::nop(), op::exit()});
  const Listing listing = parse_listing(".section " + cubin.code().name + "\nk:\n" + before +
                                            "/*0000*/ " + text + ";\n/*0010*/ EXIT;\n" + after,
                                        cubin);
  check_supported(cubin, listing);
  Kernel kernel = decode(cubin, listing);
  allocate(cubin, kernel, listing, {}, {});
  return kernel;
}

TEST(SassDamage, OddOperandsGiveNoAddressOrValue) {
  for (const char* text : {"LDG.E R0, [URx]", "LDG.E R0,", "LDGSTS [R0]"}) {
    EXPECT_FALSE(decoded(text).instructions[0].accesses.at(0).has_address) << text;
  }
  EXPECT_FALSE(decoded("SHFL P0").instructions[0].value);
}

TEST(SassDamage, ImpossibleInstructionsAreRefused) {
  for (const char* text : {"S2R", "USETMAXREG.DEALLOC", "MOV R256, R0", "BSYNC B16", "UISETP UP8",
                           "UMOV UR4000000000", "ISETP P4294967295"}) {
    EXPECT_THAT([&] { decoded(text); }, refuses("cannot read nvdisasm's line")) << text;
  }
  EXPECT_THAT([] { decoded("BRA"); }, refuses("do not rewrite"));
  EXPECT_THAT([] { decoded("CALL.ABS `(last)", "", "last:\n"); }, refuses("do not rewrite"));
}

TEST(SassDamage, AnInstructionKeepsItsInnermost256Frames) {
  std::string notes;
  for (int line = 1; line <= 257; ++line) {
    notes += "//## File \"a.h\", line " + std::to_string(line) + "\n";
  }
  EXPECT_EQ(decoded("NOP", notes).instructions[0].inline_stack.back().line, 256);
}

}  // namespace
}  // namespace warpglass::sass
