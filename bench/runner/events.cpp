#include "runner/events.hpp"

#include <cstring>
#include <functional>
#include <stdexcept>
#include <type_traits>

namespace dotbench::bench {
namespace {

// Moves each field of an event to or from a byte string, so that one list of fields serves both.
class Wire {
 public:
  explicit Wire(std::function<void(void*, std::size_t)> transfer)
      : transfer_(std::move(transfer)) {}

  void carry(Event& event) {
    std::size_t kind = event.index();
    fields(kind);
    become(event, kind);
    std::visit([this](auto& alternative) { field(alternative); }, event);
  }

 private:
  template <std::size_t kKind = 0>
  static void become(Event& event, std::size_t kind) {
    if constexpr (kKind < std::variant_size_v<Event>) {
      if (kind == kKind && event.index() != kind) event.emplace<kKind>();
      become<kKind + 1>(event, kind);
    }
  }

  template <class... Fields>
  void fields(Fields&... each) {
    (field(each), ...);
  }

  template <class T>
  void field(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      transfer_(&value, sizeof value);
    } else {
      std::size_t size = value.size();
      field(size);
      value.resize(size);
      if (size > 0) transfer_(value.data(), size * sizeof(typename T::value_type));
    }
  }

  void field(Verdict& v) {
    fields(v.passed, v.reason, v.value, v.exact, v.entry, v.errors, v.structure_only, v.path);
  }
  void field(Judged& j) {
    fields(j.entry, j.verdict, j.digest, j.condition, j.reference_rel_error, j.repeats, j.launches);
  }
  void field(Excluded& e) { fields(e.entry, e.status, e.reason, e.value, e.exact); }
  void field(Timed& t) { fields(t.trial, t.round, t.repetition, t.median_us, t.samples_us); }
  void field(Fact& f) { fields(f.key, f.text, f.number); }
  void field(LibraryContext& c) { fields(c.json); }

  std::function<void(void*, std::size_t)> transfer_;
};

}  // namespace

std::string encode(Event event) {
  std::string bytes;
  Wire([&](void* from, std::size_t size) {
    bytes.append(static_cast<const char*>(from), size);
  }).carry(event);
  return bytes;
}

Event decode_event(const std::string& bytes) {
  Event event;
  std::size_t at = 0;
  Wire([&](void* to, std::size_t size) {
    if (size > bytes.size() - at) throw std::runtime_error("a worker's message is cut short");
    std::memcpy(to, bytes.data() + at, size);
    at += size;
  }).carry(event);
  return event;
}

}  // namespace dotbench::bench
