#include "store/kernel_reader.h"

namespace warpglass::store {
namespace {

// A name from a newer version becomes `other`.
template <typename Enum>
Enum named(const std::string& name, Enum last, Enum other) {
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (warpglass::name_of(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
  }
  return other;
}

class KernelReader {
 public:
  KernelReader(const Reader& reader, const Twin& twin)
      : reader_(reader), twin_(twin.id), kernel_(reader.graph(twin.id)) {
    kernel_.isa = twin.isa;
    kernel_.level = named(twin.level, Level::portable, Level::portable);
    kernel_.warp_size = twin.warp_size;
  }

  Kernel read() && {
    each("path, is_system FROM files", "id", [this](Statement& row) {
      SourceFile& file = kernel_.files.emplace_back();
      row.read(std::tie(file.path, file.is_system));
    });
    each("id, name FROM functions", "id",
         [this](Statement& row) { row.read(std::tie(next_of(row, kernel_.functions).name)); });
    each("block, address, opcode, text, width, flops, class, type FROM instructions", "id",
         [this](Statement& row) { add_instruction(row); });
    each("id, first, size, callee FROM blocks", "id", [this](Statement& row) { fill_block(row); });
    each("instruction, kind, space, bytes FROM accesses", "rowid",
         [this](Statement& row) { add_access(row); });
    each("instruction, file, line FROM frames", "depth", [this](Statement& row) {
      SourceLine& frame = next_of(row, kernel_.instructions).inline_stack.emplace_back();
      row.read(std::tie(frame.file, frame.line));
      require(frame.file < kernel_.files.size());
    });
    for (const Block& block : kernel_.blocks) require(block.size > 0);
    for (const Instruction& each : kernel_.instructions) {
      require(each.id - kernel_.blocks[each.block].first < kernel_.blocks[each.block].size);
    }
    return std::move(kernel_);
  }

 private:
  void each(const std::string& columns, const char* order, const auto& visit) const {
    Statement rows(reader_.database(), "SELECT " + columns + " WHERE twin = ? ORDER BY " + order);
    for (rows.bind(std::tie(twin_)); rows.step();) visit(rows);
  }

  void require(bool holds) const {
    if (!holds) reader_.throw_damaged("a kernel's code names a part that it lacks");
  }

  // The item whose index is the row's next column.
  template <typename Item>
  Item& next_of(Statement& row, std::vector<Item>& items) const {
    std::size_t index = 0;
    row.read(std::tie(index));
    require(index < items.size());
    return items[index];
  }

  void add_instruction(Statement& row) {
    const auto id = static_cast<InstructionId>(kernel_.instructions.size());
    Instruction& added = kernel_.instructions.emplace_back(Instruction{id});
    std::string op_class;
    std::string type;
    row.read(std::tie(added.block, added.address, added.opcode, added.text, added.width,
                      added.flops, op_class, type));
    require(added.block < kernel_.blocks.size());
    added.op_class = named(op_class, OpClass::control, OpClass::other);
    added.type = named(type, DataType::f4, DataType::none);
  }

  void fill_block(Statement& row) {
    Block& block = next_of(row, kernel_.blocks);
    row.read(std::tie(block.first, block.size, block.callee));
    require(block.size > 0 && std::size_t{block.first} + block.size <= kernel_.instructions.size());
    require(block.callee.value_or(0) < kernel_.functions.size());
  }

  void add_access(Statement& row) {
    MemoryAccess& access = next_of(row, kernel_.instructions).accesses.emplace_back();
    std::string kind;
    std::string space;
    row.read(std::tie(kind, space, access.bytes));
    access.kind = named(kind, AccessKind::atomic, AccessKind::load);
    access.space = named(space, MemorySpace::generic, MemorySpace::image);
  }

  const Reader& reader_;
  Id twin_;
  Kernel kernel_;
};

}  // namespace

Kernel read_kernel(const Reader& reader, const Twin& twin) {
  return KernelReader(reader, twin).read();
}

std::string read_code(const Reader& reader, const Twin& twin) {
  Statement rows(reader.database(), "SELECT bytes FROM code WHERE id = ?");
  std::string code;
  for (rows.bind(std::tie(twin.code)); rows.step();) rows.read(std::tie(code));
  return code;
}

}  // namespace warpglass::store
