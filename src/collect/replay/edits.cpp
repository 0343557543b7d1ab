#include "collect/replay/edits.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "collect/capture/includes.h"
#include "collect/replay/files.h"
#include "isa/limits.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;
using Format = CapturedUnit::Format;

constexpr std::string_view kSpirvMagic = "\x03\x02\x23\x07";

std::string read_code(const fs::path& path) {
  std::string code = base::read_start(path, isa::kSpirvLimit.bytes());
  try {
    (code.starts_with(kSpirvMagic) ? isa::kSpirvLimit : isa::kSourceLimit).check(code.size());
  } catch (const base::Error& error) {
    throw base::Error(path.string() + ": " + error.what(), error.remedy());
  }
  return code;
}

bool is_word_letter(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

bool has_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_letter(text[at - 1])) &&
        (end == text.size() || !is_word_letter(text[end]))) {
      return true;
    }
  }
  return false;
}

bool has_text_named(CapturedProgram program, const fs::path& name) {
  const std::vector<ProgramText> texts = texts_of(program);
  return std::any_of(texts.begin(), texts.end(),
                     [&](const ProgramText& each) { return each.place.filename() == name; });
}

CapturedUnit& unit_with(CapturedProgram& program, const std::string& kernel) {
  if (program.units.size() == 1) return program.units[0];
  const auto names_kernel = [&](const CapturedUnit& unit) { return has_word(unit.code, kernel); };
  if (std::count_if(program.units.begin(), program.units.end(), names_kernel) == 1) {
    return *std::find_if(program.units.begin(), program.units.end(), names_kernel);
  }
  throw base::Error(
      kernel + " is linked from several sources, and it is not clear which to replace",
      "write them out with --extract DIR, edit them there, and give --source DIR");
}

// The compiler's messages and the tools' reports then name the user's file.
void put_code(CapturedUnit& unit, const fs::path& path, const std::string& text) {
  if (unit.format == Format::binary) {
    unit.options = without_options(unit.options, [](std::string_view word) {
      return word == "-x" || word == "spir" || word.starts_with("-spir-std=");
    });
    unit.directory = fs::absolute(path).parent_path();
  }
  unit.format = text.starts_with(kSpirvMagic) ? Format::spirv : Format::opencl_c;
  const bool can_name =
      unit.format == Format::opencl_c && path.native().find_first_of("\"\\\n") == std::string::npos;
  unit.code = can_name ? wire::OpenClUnit{.code = text}.named(path) : text;
}

}  // namespace

Editor::Editor(Edits edits, const Capture& capture, const std::vector<std::size_t>& launches)
    : edits_(std::move(edits)) {
  std::set<std::uint64_t> programs;
  for (const std::size_t index : launches) programs.insert(capture.launches[index].program);
  for (const std::string& path : edits_.sources) {
    Source& source = sources_.emplace_back(Source{path});
    if (std::error_code ignored; fs::is_directory(path, ignored)) continue;
    source.text = read_code(path);
    const auto has_namesake = [&](std::uint64_t program) {
      return has_text_named(capture.programs[program], source.path.filename());
    };
    const auto is_named = [&](std::size_t index) {
      return has_word(source.text, capture.launches[index].kernel);
    };
    source.role =
        std::any_of(programs.begin(), programs.end(), has_namesake) ? Source::Role::namesake
        : std::any_of(launches.begin(), launches.end(), is_named)   ? Source::Role::some_kernels
                                                                    : Source::Role::all_kernels;
  }
}

std::optional<CapturedProgram> Editor::edit(CapturedProgram program, const std::string& kernel) {
  bool changed = false;
  for (const Source& source : sources_) {
    const bool by_name =
        source.role == Source::Role::folder || source.role == Source::Role::namesake;
    changed |= by_name ? replace_texts(source, program) : replace_unit(source, program, kernel);
  }
  changed |= replace_options(program);
  return changed ? std::optional(std::move(program)) : std::nullopt;
}

bool Editor::replace_texts(const Source& source, CapturedProgram& program) {
  bool changed = false;
  for (const ProgramText& each : texts_of(program)) {
    const bool is_folder = source.role == Source::Role::folder;
    if (!is_folder && each.place.filename() != source.path.filename()) continue;
    const fs::path path = is_folder ? source.path / each.place : source.path;
    if (std::error_code ignored; is_folder && !is_regular_file(path, ignored)) continue;
    const std::string text = is_folder ? read_code(path) : source.text;
    if (is_folder && text == *each.text) continue;
    const auto unit = std::find_if(program.units.begin(), program.units.end(),
                                   [&](const CapturedUnit& one) { return &one.code == each.text; });
    if (unit != program.units.end() && unit->format == Format::opencl_c) {
      put_code(*unit, path, text);
    } else {
      *each.text = text;
    }
    changes_.insert(each.place.filename().string() + " from " + path.string());
    changed = true;
  }
  return changed;
}

bool Editor::replace_unit(const Source& source, CapturedProgram& program,
                          const std::string& kernel) {
  if (source.role == Source::Role::some_kernels && !has_word(source.text, kernel)) return false;
  CapturedUnit& unit = unit_with(program, kernel);
  changes_.insert(unit.name + " from " + source.path.string());
  put_code(unit, source.path, source.text);
  std::set<fs::path> seen;
  adopt_includes(source.path.parent_path(), "", source.text, program, seen);
  return true;
}

// As with any compiler, headers beside the edited file come first.
void Editor::adopt_includes(const fs::path& folder, const fs::path& includer,
                            const std::string& text, CapturedProgram& program,
                            std::set<fs::path>& seen) {
  for (const std::string& spelled : included_names(text)) {
    if (fs::path(spelled).is_absolute()) continue;
    fs::path name = (includer / spelled).lexically_normal();
    if (std::error_code ignored; !exists(folder / name, ignored)) name = spelled;
    const std::optional<std::string> header = base::try_read_file(folder / name);
    if (!header || !seen.insert(name).second) continue;
    bool is_known = false;
    for (const ProgramText& each : texts_of(program)) {
      if (!each.place.native().ends_with("/" + name.native())) continue;
      is_known = true;
      if (*each.text == *header) continue;
      *each.text = *header;
      changes_.insert(name.string() + " from " + (folder / name).string());
    }
    for (const CapturedUnit& unit : program.units) {
      if (!is_known) program.files.push_back({unit.directory / name, *header});
    }
    adopt_includes(folder, name.parent_path(), *header, program, seen);
  }
}

bool Editor::replace_options(CapturedProgram& program) {
  if (!edits_.options && edits_.added_options.empty()) return false;
  for (CapturedUnit& unit : program.units) {
    if (unit.format == Format::binary) {
      throw base::Error(
          "the capture has only a binary of " + unit.name + ", which build options cannot change",
          "give its source with --source, or leave it out with --filter");
    }
    unit.options = edits_.options.value_or(unit.options) + " " + edits_.added_options;
    changes_.insert("options '" + std::string(base::trim(unit.options)) + "'");
  }
  return true;
}

std::string without_options(const std::string& options, bool (*is_dropped)(std::string_view)) {
  std::string kept;
  for (const std::string_view word : base::split(options, ' ')) {
    if (!is_dropped(word)) kept.append(word) += ' ';
  }
  return std::string(base::trim(kept));
}

}  // namespace warpglass::collect
