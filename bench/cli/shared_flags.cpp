// The flags that several commands take.
#include "cli/flags.hpp"
#include "model/names.hpp"
#include "support/host_limits.hpp"

namespace dotbench::bench {
namespace {

// Keeps sums and products of a few such numbers within 64 bits.
constexpr Index kLargest = Index{1} << 48U;

Index parse_count(Text text) { return parse_integer(text, 0, kLargest); }
Index parse_signed(Text text) { return parse_integer(text, -kLargest, kLargest); }

template <class Parse>
auto parse_each(Text text, char separator, std::size_t most, const char* example, Parse parse) {
  std::vector<decltype(parse(text))> values;
  const std::vector<std::string> pieces = split(text, separator);
  if (pieces.size() > most) {
    throw UsageError(files::excerpt(text) + " has too many parts. Write it as " + example + ".");
  }
  for (Text piece : pieces) values.push_back(parse(piece));
  return values;
}

Shape parse_shape(Text text) { return parse_each(text, 'x', detail::kMaxRank, "2x3", parse_count); }

Order parse_order(Text text) {
  if (text == "row") return Order::row;
  if (text == "col") return Order::col;
  throw UsageError(files::excerpt(text) + " is neither row nor col");
}

Range parse_range(Text text) {
  const auto ends = parse_each(text, ':', 3, "START:STOP:STEP", [](Text end) {
    return end.empty() ? std::nullopt : std::optional<Index>(parse_signed(end));
  });
  if (ends.size() < 2) throw UsageError(files::excerpt(text) + " is not a range such as 1:19");
  const Index step = ends.size() == 3 ? ends[2].value_or(1) : 1;
  if (step < 1) throw UsageError("the step of " + files::excerpt(text) + " must be positive");
  return {ends[0], ends[1], step};
}

files::DecimalMark parse_decimal_mark(Text text) {
  if (text == "point") return files::DecimalMark::point;
  if (text == "comma") return files::DecimalMark::comma;
  throw UsageError(files::excerpt(text) + " is neither point nor comma");
}

int parse_index_bits(Text text) {
  if (text != "32" && text != "64")
    throw UsageError(files::excerpt(text) + " is neither 32 nor 64");
  return text == "32" ? 32 : 64;
}

void read_device(Selection& selection, Text text) {
  const bool index = !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  const bool uuid = text.rfind("GPU-", 0) == 0 || text.rfind("MIG-", 0) == 0;
  if (!index && !uuid && text != "cpu" && text != "gpu") {
    throw UsageError("there is no device '" + text +
                     "'. Use cpu, gpu, or a GPU's index or UUID as `dotbench list` shows them.");
  }
  selection.device = text == "cpu" ? DeviceKind::cpu : DeviceKind::gpu;
  selection.gpu = index || uuid ? text : "";
}

}  // namespace

void add_option(CLI::App& app, Text name, Text value_name, Text help,
                const std::function<void(Text)>& read) {
  const CLI::callback_t read_all = [name, read](const CLI::results_t& values) {
    try {
      for (Text value : values) read(value);
    } catch (const UsageError& error) {
      throw UsageError(name + ": " + error.what());
    }
    return true;
  };
  CLI::Option* option = app.add_option(name, read_all, help)->type_name(value_name);
  if (!option->get_positional()) option->take_all();
}

void add_variant_flags(CLI::App& app, Selection& s) {
  s.threads = default_threads();
  add_option(app, "--device", "cpu|gpu|INDEX|UUID",
             "Only this device (default: the first GPU and the CPU)",
             [&s](Text text) { read_device(s, text); });
  add_list(app, "--variant", "NAME,..",
           "Variants, as `dotbench list` names them; * stands for any text", s.variants, as_text);
  add_list(app, "--launch", "BLOCKSxTHREADS,..", "For the variants that take a launch shape",
           s.launches, parse_launch);
  add_option(app, "--threads", "N", "For the CPU variants (default: every processor available)",
             [&s](Text text) {
               s.threads = static_cast<int>(parse_integer(text, 1, kMostThreads));
               s.threads_chosen = true;
             });
}

void add_case_flags(CLI::App& app, Selection& s) {
  add_list(app, "--op", "OP,..", "dot, dotc, gather, batched, iamax, iamin, gemm, sum, asum, nrm2",
           s.ops, parse_op);
  add_list(app, "--type", "TYPE,..", "f32, f64, f16, bf16, c64, c128", s.types, parse_type);
  add_list(app, "--size", "N,..", "The length of a sum, as 1000000, 1e6 or 2^20", s.sizes,
           parse_size);
  add_list(app, "--stride", "K,..",
           "The step of both x and y, in elements; it may be 0 or negative", s.strides,
           [](Text text) { return parse_integer(text); });
  add_list(app, "--data", "NAME,..", "uniform, positive, wide_range, ill_conditioned, whole_range",
           s.data, parse_data);
  add_list(app, "--cache", "cold|hot", "Whether the inputs are evicted before each call", s.caches,
           parse_cache);
  add_list(app, "--result-on", "device|host", "Where a GPU variant leaves its result", s.results_on,
           parse_result_on);
  add_value(app, "--seed", "N", "Of the generated data (default: 1)", s.seed,
            integer_from(0, INT64_MAX));
  add_value(app, "--max-memory", "SIZE",
            "Skip cases that need more than this, such as 512M or 8GiB", s.max_memory, parse_bytes);
}

void add_input_flags(CLI::App& app, Input& input) {
  add_value(app, "--x", "FILE", "The file that holds x: .npy, .npz, .safetensors, text or raw",
            input.x_file, as_text);
  add_value(app, "--y", "FILE",
            "The file that holds y (default: the second column of x's, or x itself)", input.y_file,
            as_text);
  add_value(app, "--index", "FILE", "The indices of a gather", input.index_file, as_text);
  add_value(app, "--base", "0|1", "The index of y's first element in a gather", input.base,
            integer_from(0, 1));
  add_value(app, "--index-bits", "32|64", "The width of a gather's indices", input.index_bits,
            parse_index_bits);
  add_value(app, "--n", "N", "How many elements the call visits", input.n, parse_count);
  add_value(app, "--incx", "K", "The increment of x, as in BLAS", input.incx, parse_signed);
  add_value(app, "--incy", "K", "The increment of y, as in BLAS", input.incy, parse_signed);
  add_value(app, "--offset", "K[,K]", "How many elements to pass over at the start of each buffer",
            input.offsets, [](Text text) { return parse_each(text, ',', 2, "1,3", parse_count); });
  add_value(app, "--shape", "2x3[,3x2]", "The shape of each buffer, of up to 4 dimensions",
            input.shapes,
            [](Text text) { return parse_each(text, ',', 2, "2x3,3x2", parse_shape); });
  add_value(app, "--order", "row|col[,..]", "Whether each buffer is row-major or column-major",
            input.orders,
            [](Text text) { return parse_each(text, ',', 2, "row,col", parse_order); });
  add_option(
      app, "--slice", "1:19,1:19", "The part to use, zero-based and half-open; a second one is y's",
      [&input](Text text) {
        if (input.slices.size() == 2) throw UsageError("give at most one for x and one for y");
        input.slices.push_back(parse_each(text, ',', detail::kMaxRank, "1:19,1:19", parse_range));
      });
  add_value(app, "--axis", "K", "The only dimension that sum, asum or nrm2 reduces, counted from 0",
            input.axis, integer_from(0, detail::kMaxRank - 1));
  add_value(app, "--decimal", "point|comma",
            "The decimal mark of text files, where it is ambiguous", input.decimal,
            parse_decimal_mark);
}

}  // namespace dotbench::bench
