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

// Whether the text is the first of two words.
bool is_first(Text text, Text first, Text second) {
  if (text == first || text == second) return text == first;
  throw UsageError(files::excerpt(text) + " is neither " + first + " nor " + second);
}

Order parse_order(Text text) { return is_first(text, "row", "col") ? Order::row : Order::col; }
int parse_index_bits(Text text) { return is_first(text, "32", "64") ? 32 : 64; }
files::DecimalMark parse_decimal_mark(Text text) {
  return is_first(text, "point", "comma") ? files::DecimalMark::point : files::DecimalMark::comma;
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

void require_same(Text first, Text other) {
  if (other == first) return;
  throw UsageError("it takes one value, and was given both " + files::excerpt(first) + " and " +
                   files::excerpt(other) + ". Leave one out.");
}

}  // namespace

Shape parse_shape(Text text) { return parse_each(text, 'x', detail::kMaxRank, "2x3", parse_count); }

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

void add_single(CLI::App& app, Text name, Text value_name, Text help,
                const std::function<void(Text)>& read) {
  add_option(app, name, value_name, help, [&app, name, read](Text text) {
    require_same(app.get_option(name)->results().front(), text);
    read(text);
  });
}

CLI::Option* add_switch(CLI::App& app, Text name, Text help, bool& target) {
  return app.add_flag(name, target, help)->each([&app, name](Text text) {
    if (text != app.get_option(name)->results().front())
      throw UsageError(name + " is given twice, with different values. Leave one out.");
  });
}

void add_variant_flags(CLI::App& app, Selection& s) {
  s.threads = default_threads();
  start_group(app, "Variants and devices");
  add_list(app, "--variant", "NAME,..",
           "Only these variants, as `dotbench list` names them. * stands for any text.", s.variants,
           as_text);
  add_single(app, "--device", "DEVICE",
             "cpu, gpu, or a GPU's index or UUID (default: the first GPU and the CPU)",
             [&s](Text text) { read_device(s, text); });
  add_list(app, "--launch", "BLOCKSxTHREADS",
           "The launch shape, such as 300x256, of the variants that take one", s.launches,
           parse_launch);
  add_single(app, "--threads", "N",
             "Threads of the CPU variants (default: OMP_NUM_THREADS, or every processor available)",
             [&s](Text text) {
               s.threads = static_cast<int>(parse_integer(text, 1, kMostThreads));
               s.threads_chosen = true;
             });
}

void add_case_flags(CLI::App& app, Selection& s) {
  start_group(app, "Cases");
  add_list(app, "--op", "OP,..", "The operation: " + listed(all_ops(), "or"), s.ops, parse_op);
  add_list(app, "--type", "TYPE,..", "The elements' type: " + listed_types(), s.types, parse_type);
  add_list(app, "--size", "N,..",
           "The length of one sum, as 1000000, 1e6 or 2^20; for a matrix product, the side of the "
           "matrices; with --outputs, all the terms",
           s.sizes, parse_size);
  add_list(app, "--stride", "K,..",
           "The step of both x and y, in elements. It may be 0 or negative.", s.strides,
           [](Text text) { return parse_integer(text); });
  add_list(
      app, "--data", "NAME,..",
      "The generated values: uniform (-1 to 1), positive (0 to 1), wide_range (many "
      "exponents), ill_conditioned (terms that cancel) or whole_range (products that overflow)",
      s.data, parse_data);
  add_value(app, "--seed", "N", "The seed of the generated values (default: 1)", s.seed,
            integer_from(0, INT64_MAX));
  add_list(app, "--cache", "cold|hot,..",
           "cold evicts the inputs from the cache before each call, and hot leaves them there",
           s.caches, parse_cache);
  add_list(app, "--result-on", "device|host", "Where a GPU variant leaves its result", s.results_on,
           parse_result_on);
  start_group(app, "Limits");
  add_value(app, "--max-memory", "SIZE",
            "Skip cases that need more than this, such as 512M or 8GiB", s.max_memory, parse_bytes);
}

void add_eps_flag(CLI::App& app, std::optional<double>& eps) {
  add_value(
      app, "--eps", "E",
      "What " + listed(ops_with(&Operation::takes_eps)) + " adds under its root (default: 1e-6)",
      eps, [](Text text) { return read_number<double>(text) == 0.0 ? 0 : parse_positive(text); });
}

void add_pattern_flags(CLI::App& app, Input& input) {
  start_group(app, "Indices and sparse matrices");
  add_value(app, "--index", "FILE[:NAME]",
            "The index of each term: into y, or into the outputs of a scatter-add",
            input.index_file, as_file);
  add_value(app, "--starts", "FILE[:NAME]", "Where each range of terms starts, and then their end",
            input.starts_file, as_file);
  add_value(
      app, "--matrix", "FILE|NAME",
      "A sparse matrix: a MatrixMarket file, or in run 5-point, 27-point, random or power-law",
      input.matrix, as_file);
  add_list(
      app, "--outputs", "M,..",
      "The number of outputs (default: up to the largest index, or one for 16 generated terms)",
      input.outputs, parse_count);
  add_value(app, "--base", "0|1", "What the indices and the starts count from (default: 0)",
            input.base, integer_from(0, 1));
  add_value(app, "--index-bits", "32|64", "The width of the indices and the starts",
            input.index_bits, parse_index_bits);
}

AxisList parse_axes(Text text) {
  return parse_each(text, ',', detail::kMaxRank, "0,1,-1", [](Text axis) {
    return static_cast<int>(parse_integer(axis, -detail::kMaxRank, detail::kMaxRank - 1));
  });
}

std::string help_for_ddof() {
  return listed(ops_with(&Operation::takes_ddof)) + " divides by n less this (default: 0)";
}

void add_input_flags(CLI::App& app, Input& input, ShapeLists* each_shape) {
  start_group(app, "Your own data");
  add_value(app, "--x", "FILE[:NAME]",
            "The file that holds x: .npy, .npz, .safetensors, CSV, JSON, other text or raw binary. "
            "NAME chooses one of its arrays.",
            input.x_file, as_file);
  add_value(app, "--y", "FILE[:NAME]",
            "The file that holds y (default: the second column of x's file, or x itself)",
            input.y_file, as_file);
  add_value(app, "--decimal", "point|comma",
            "The decimal mark of a text file in which 1,5 could be one number or two",
            input.decimal, parse_decimal_mark);

  start_group(app, "Layout (of two values, the first is x's and the second y's)");
  add_value(app, "--n", "N", "How many elements the call visits (default: all that there are)",
            input.n, parse_count);
  add_value(app, "--incx", "K", "The step of x, as in BLAS. It may be 0 or negative.", input.incx,
            parse_signed);
  add_value(app, "--incy", "K", "The step of y", input.incy, parse_signed);
  add_value(app, "--offset", "K[,K]", "How many elements to pass over at the start of the buffer",
            input.offsets, [](Text text) { return parse_each(text, ',', 2, "1,3", parse_count); });
  const std::string shape_help =
      "The shape of the whole buffer, of up to 4 dimensions (default: the file's own)";
  const auto parse_shapes = [](Text text) {
    return parse_each(text, ',', 2, "2x3,3x2", parse_shape);
  };
  if (each_shape == nullptr) {
    add_value(app, "--shape", "2x3[,3x2]", shape_help, input.shapes, parse_shapes);
  } else {
    add_option(app, "--shape", "2x3[,3x2]", shape_help + ". Repeat it for more cases.",
               [=](Text text) { each_shape->push_back(parse_shapes(text)); });
  }
  add_value(app, "--order", "row|col[,..]",
            "Whether the buffer is row-major or column-major (default: the file's own, or row)",
            input.orders,
            [](Text text) { return parse_each(text, ',', 2, "row,col", parse_order); });
  add_option(
      app, "--slice", "1:19,1:19",
      "The part to use, as START:STOP[:STEP] in each dimension, as in NumPy. A second --slice is "
      "y's.",
      [&input](Text text) {
        if (input.slices.size() == 2) throw UsageError("give at most one for x and one for y");
        input.slices.push_back(parse_each(text, ',', detail::kMaxRank, "1:19,1:19", parse_range));
      });
  add_value(app, "--axis", "K,..",
            "The dimensions to reduce, counted from 0 or back from -1 (default: all)", input.axes,
            parse_axes);
  add_value(app, "--ddof", "K", help_for_ddof(), input.ddof, parse_count);
  add_eps_flag(app, input.eps);
  add_pattern_flags(app, input);
}

}  // namespace dotbench::bench
