// A kernel's instructions and its blocks, as text and as a graph.

#include <fmt/core.h>

#include <utility>

#include "base/names.h"
#include "report/offline/analysis.h"
#include "report/offline/figures.h"

namespace warpglass::report {
namespace {

using namespace analysis::offline;

std::map<BlockId, const Loop*> loops_by_head(const Estimate& estimate) {
  std::map<BlockId, const Loop*> loops;
  for (const Loop& loop : estimate.loops) loops[loop.head] = &loop;
  return loops;
}

std::string describe_loop(const Loop& loop) {
  return fmt::format("a loop of {:g} turns ({})", loop.turns, name_of(loop.basis));
}

void write_graph(std::ostream& out, const Study& study, const Estimate& estimate,
                 std::size_t number) {
  const Kernel& code = study.kernel.code;
  const auto loops = loops_by_head(estimate);
  out << fmt::format("  subgraph cluster_{} {{\n    label=\"{} on {}\";\n", number,
                     printable_in_quotes(base::demangled(code.name)),
                     printable_in_quotes(code.isa));
  for (const Block& block : code.blocks) {
    const bool is_head = loops.contains(block.id);
    out << fmt::format(
        "    k{0}b{1} [label=\"B{1} {2}\\n{3} instructions, run {4:g} times{5}\"{6}];\n", number,
        block.id,
        printable_in_quotes(place_of(code, code.source_line(code.instructions[block.first]))),
        block.size, estimate.runs[block.id],
        is_head ? "\\n" + describe_loop(*loops.at(block.id)) : "",
        is_head ? ", peripheries=2" : "");
    if (block.callee)
      out << fmt::format("    k{0}b{1} -> k{0}b{2} [style=dotted];\n", number, block.id,
                         code.functions[*block.callee].entry);
  }
  const engine::ControlFlow flow(code);
  for (EdgeId id = 0; id < code.edges.size(); ++id) {
    const Edge& edge = code.edges[id];
    if (edge.to)
      out << fmt::format("    k{0}b{1} -> k{0}b{2}{3};\n", number, edge.from, *edge.to,
                         flow.is_back_edge[id] ? " [style=bold]" : "");
  }
  out << "  }\n";
}

}  // namespace

std::string listing_of(const Study& study) {
  const Kernel& code = study.kernel.code;
  std::string text =
      fmt::format("// {} for {}\n", printable(base::demangled(code.name)), printable(code.isa));
  if (!study.estimate) return text;
  const SourceTexts texts(code);
  const auto loops = loops_by_head(*study.estimate);
  std::map<BlockId, BlockId> targets;
  for (const Edge& edge : code.edges) {
    if (edge.kind == EdgeKind::branch && edge.to) targets[edge.from] = *edge.to;
  }
  std::optional<SourceLine> shown;
  for (const Block& block : code.blocks) {
    const Function& function = code.functions[block.function];
    if (block.function != 0 && function.entry == block.id)
      text += "\n// " + printable(base::demangled(function.name)) + '\n';
    text +=
        fmt::format("B{}:{}\n", block.id,
                    loops.contains(block.id) ? "  // " + describe_loop(*loops.at(block.id)) : "");
    if (block.callee) targets[block.id] = code.functions[*block.callee].entry;
    for (const Instruction& each : code.instructions_of(block)) {
      const auto line = code.source_line(each);
      if (line && std::exchange(shown, line) != line)
        text += "  // " + printable(place_of(code, line) + ": " + texts[line]) + '\n';
      const bool jumps = each.id + 1 == block.first + block.size && targets.contains(block.id);
      text += fmt::format("  /*{:04x}*/  {:<64} // {} live{}\n", each.address, printable(each.text),
                          study.estimate->live[each.id],
                          jumps ? fmt::format(", to B{}", targets[block.id]) : "");
    }
  }
  return text;
}

void write_flow_graphs(std::ostream& out, const Studies& studies) {
  out << "digraph kernels {\n  node [shape=box];\n";
  for (std::size_t number = 0; number < studies.size(); ++number) {
    if (const auto& estimate = studies[number].estimate)
      write_graph(out, studies[number], *estimate, number);
  }
  out << "}\n";
}

}  // namespace warpglass::report
