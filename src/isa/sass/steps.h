#pragma once

#include <initializer_list>
#include <span>
#include <utility>

#include "isa/sass/assembler.h"

namespace warpglass::sass {

// Writes code in which each instruction may use the results of all before it. It is for long
// probes, where a few cycles more matter less than a forgotten wait.
class Steps {
 public:
  Steps(Assembler& out, Scoreboard board) : out_(out), board_(board) {}

  Assembler& out() const { return out_; }
  Scoreboard board() const { return board_; }

  // Fixed latency, into a register or a predicate.
  void compute(Word word) { out_.emit(stalled(after_all(word), kLaneLatency)); }
  void test(Word word) { out_.emit(stalled(after_all(word), kGuardLatency)); }
  // Instructions of fixed latency that do not touch each other's results.
  void compute_together(std::initializer_list<Word> words) {
    for (const Word& word : std::span(words).first(words.size() - 1)) out_.emit(after_all(word));
    compute(*std::rbegin(words));
  }
  // A word of constant bank 0, which counts as a fetch. A real one must follow it.
  void fetch_argument(Reg to, std::uint32_t bank_offset) {
    if (out_.generation().encoding == Encoding::blackwell) {
      return fetch(op::load_argument(to, bank_offset));
    }
    const Word word = op::mov_argument(to, bank_offset);
    out_.emit(pending_ == Pending::fetches ? word : after_all(word));
  }
  // Varying latency. Fetches overlap, so none may touch the result of another.
  void request(Word word) {
    out_.emit(after_all(word).signals_result(board_));
    pending_ = Pending::request;
  }
  void fetch(Word word) { overlap(word.signals_result(board_), Pending::fetches); }
  // Stores, which overlap too.
  void send(Word word) { overlap(word.signals_read(board_), Pending::sends); }
  // Call before a jump or a label, and at the end.
  void finish() {
    if (pending_ != Pending::nothing) out_.emit(after_all(op::nop()));
  }

 private:
  enum class Pending : std::uint8_t { nothing, request, fetches, sends };

  static Word stalled(Word word, int cycles) {
    return word.stall_cycles() < cycles ? word.stall(cycles) : word;
  }
  Word after_all(Word word) {
    return std::exchange(pending_, Pending::nothing) == Pending::nothing ? word
                                                                         : word.after(board_);
  }
  void overlap(Word word, Pending kind) {
    out_.emit(pending_ == kind ? word : after_all(word));
    pending_ = kind;
  }

  Assembler& out_;
  Scoreboard board_;
  Pending pending_ = Pending::nothing;
};

}  // namespace warpglass::sass
