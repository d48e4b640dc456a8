#include "model/verdict.hpp"

#include <array>
#include <utility>

namespace dotbench::bench {
namespace {

std::pair<Status, std::string> meaning_of(Kind kind) {
  switch (kind) {
    case Kind::right:
      return {Status::pass, ""};
    case Kind::may_overflow:
      return {Status::pass, "the sum of |xy| can overflow, so only the structure was checked"};
    case Kind::refused:
    case Kind::left_out:
    case Kind::over_budget:
      return {Status::skipped, ""};
    case Kind::wrong_value:
    case Kind::sanitizer_found:
      return {Status::wrong, ""};
    case Kind::wrong_on_integers:
      return {Status::wrong, "on small integers, where nothing rounds, "};
    case Kind::wrong_on_second_call:
      return {Status::wrong, "on small integers, where nothing rounds, a second call "};
    case Kind::wrote_past_result:
      return {Status::wrong, "wrote past the end of the result"};
    case Kind::bits_vary:
      return {Status::wrong, "it claims the same bits on every run, but "};
    case Kind::launch_failed:
      return {Status::crashed, "the launch failed: "};
    case Kind::timed_out:
      return {Status::timeout, ""};
    case Kind::crashed:
      break;
  }
  return {Status::crashed, ""};
}

}  // namespace

Status Verdict::status() const { return meaning_of(kind).first; }
std::string Verdict::reason() const { return meaning_of(kind).second + evidence; }

std::string name_of(Status status) {
  constexpr std::array kNames = {"pass", "skipped", "wrong", "crashed", "timeout"};
  return kNames.at(static_cast<std::size_t>(status));
}

}  // namespace dotbench::bench
